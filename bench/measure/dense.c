#include "measure/dense.h"

#include <math.h>

/* The data repeats after a prime number of elements, so it is quick to make and no two matrices are alike. */
enum { PERIOD = 65521, SAMPLES = 50 };

/* Small integers, so that sums are exact in any order. */
static double complex pattern(weft_type type, int64_t position) {
  const uint64_t bits = mix((uint64_t)(position % PERIOD));
  return (double)(bits % 15) - 7 + (is_complex(type) ? (double)(bits / 15 % 15) - 7 : 0) * I;
}

static bool make_patterned(weft_engine *engine, weft_type type, int64_t n, weft_vector **vector) {
  scalar *period = NULL;
  bool ok = ALLOCATE(period, PERIOD) && succeeded(weft_vector_create(engine, type, n, NULL, vector));
  for (int64_t i = 0; ok && i < PERIOD; i++) set_value(period, type, i, pattern(type, i));
  ok = ok && succeeded(weft_vector_upload(engine, *vector, 0, n < PERIOD ? n : PERIOD, period));
  for (int64_t done = PERIOD; ok && done < n; done *= 2) {
    const int64_t more = done < n - done ? done : n - done;
    weft_vector *rest = NULL;
    ok = succeeded(weft_vector_view(*vector, done, more, &rest)) &&
         succeeded(weft_copy(engine, more, *vector, 1, rest, 1));
    weft_vector_destroy(rest);
  }
  free(period);
  return ok;
}

/* Compares the first element, the last and some between with what `expected` gives. */
static bool check_samples(weft_engine *engine, const weft_vector *result, const char *name,
                          double complex (*expected)(const void *state, int64_t i), const void *state) {
  const int64_t last = weft_vector_size(result) - 1;
  for (int sample = 0; sample <= SAMPLES; sample++) {
    const int64_t i = last * sample / SAMPLES;
    scalar got;
    if (!succeeded(weft_vector_get(engine, result, i, &got))) return false;
    if (value_at(&got, weft_vector_type(result), 0) != expected(state, i))
      return FAIL("%s is wrong at element %lld", name, (long long)i);
  }
  return true;
}

static bool finish(const testbed *t, const runner runners[2], dense_timing *timing) {
  double microseconds[2];
  race(t->platform, runners, 2, microseconds);
  timing->microseconds = microseconds[0];
  timing->peer_microseconds = microseconds[1];
  return !isnan(microseconds[0]) && (!runners[1].call || !isnan(microseconds[1]));
}

/* Results stay on the device, so that calls run back to back. */
typedef struct {
  weft_engine *engine;
  weft_vector *source, *indices, *out, *position;
} selection;

static bool selection_open(selection *s, weft_type type, int64_t n, int64_t out_size) {
  return make_patterned(s->engine, type, n, &s->source) &&
         succeeded(weft_vector_create(s->engine, type, out_size, NULL, &s->out)) &&
         succeeded(weft_vector_create(s->engine, WEFT_I64, 1, NULL, &s->position));
}

static void selection_close(selection *s) {
  weft_vector_destroy(s->source);
  weft_vector_destroy(s->indices);
  weft_vector_destroy(s->out);
  weft_vector_destroy(s->position);
}

static bool call_take(void *state) {
  const selection *s = state;
  return succeeded(weft_take(s->engine, s->source, s->indices, s->out, weft_vector_data(s->position)));
}

static double complex taken(const void *state, int64_t i) {
  return pattern(weft_vector_type(((const selection *)state)->source), i);
}

bool time_take(const testbed *t, weft_type type, int64_t n, dense_timing *timing) {
  selection s = {.engine = t->engine};
  int32_t *ascending = NULL;
  *timing = (dense_timing){.name = "take",
                           .bytes = (double)n * (double)(2 * weft_type_size(type) + sizeof *ascending)};
  bool ok = ALLOCATE(ascending, n);
  for (int32_t i = 0; ok && i < n; i++) ascending[i] = i;
  ok = ok && selection_open(&s, type, n, n) &&
       succeeded(weft_vector_create(t->engine, WEFT_I32, n, ascending, &s.indices)) && call_take(&s) &&
       check_samples(t->engine, s.out, "take", taken, &s) &&
       finish(t, (runner[2]){{.call = call_take, .state = &s}}, timing);
  free(ascending);
  selection_close(&s);
  return ok;
}

static bool call_argmax(void *state) {
  const selection *s = state;
  const weft_comparison by = is_complex(weft_vector_type(s->source)) ? WEFT_BY_MAGNITUDE : WEFT_BY_VALUE;
  return succeeded(weft_argmax(s->engine, by, weft_vector_size(s->source), s->source, 1,
                               weft_vector_data(s->out), weft_vector_data(s->position)));
}

bool time_argmax(const testbed *t, weft_type type, int64_t n, dense_timing *timing) {
  selection s = {.engine = t->engine};
  const scalar peak = make_scalar(type, 100);
  const int64_t planted = n / 3 * 2;
  int64_t found = -1;
  *timing = (dense_timing){.name = "max and argmax", .bytes = (double)n * (double)weft_type_size(type)};
  const bool ok = selection_open(&s, type, n, 1) &&
                  succeeded(weft_vector_set(t->engine, s.source, planted, &peak)) && call_argmax(&s) &&
                  succeeded(weft_vector_get(t->engine, s.position, 0, &found)) &&
                  (found == planted || FAIL("argmax is wrong")) &&
                  finish(t, (runner[2]){{.call = call_argmax, .state = &s}}, timing);
  selection_close(&s);
  return ok;
}

static bool call_gemv(void *state) {
  const gemv_batch *g = state;
  return succeeded(weft_gemv_batched(g->engine, WEFT_COLUMN_MAJOR, g->op, g->n, g->n, &g->alpha,
                                     &(weft_batch){.vector = g->a, .stride = g->n * g->n}, g->n,
                                     &(weft_batch){.vector = g->x, .stride = g->n}, 1, &g->beta,
                                     &(weft_batch){.vector = g->y, .stride = g->n}, 1, g->count));
}

static double complex multiplied(const void *state, int64_t element) {
  const gemv_batch *g = state;
  const int64_t n = g->n, i = element % n, first = element - i;
  double complex sum = 0;
  for (int64_t j = 0; j < n; j++)
    sum += pattern(g->type, first * n + (g->op == WEFT_OP_NONE ? i + j * n : j + i * n)) *
           pattern(g->type, first + j);
  return sum;
}

bool time_batched_gemv(const testbed *t, gemv_peer *peer_call, gemv_batch shape, dense_timing *timing) {
  const int64_t length = (int64_t)shape.count * shape.n;
  gemv_batch both[2] = {shape};
  gemv_batch *g = &both[0];
  g->engine = t->engine;
  g->alpha = make_scalar(g->type, 1);
  g->beta = make_scalar(g->type, 0);
  *timing = (dense_timing){.bytes = (double)length * (g->n + 2) * (double)weft_type_size(g->type)};
  snprintf(timing->name, sizeof timing->name, "gemv %d x %d%s", g->n, g->n,
           g->op == WEFT_OP_NONE ? "" : ", transposed");
  bool ok = make_patterned(t->engine, g->type, length * g->n, &g->a) &&
            make_patterned(t->engine, g->type, length, &g->x);
  both[1] = *g;
  const runner runners[2] = {{.call = call_gemv, .state = &both[0]}, {.call = peer_call, .state = &both[1]}};
  for (int i = 0; ok && i < 2 && runners[i].call; i++)
    ok = succeeded(weft_vector_create(t->engine, g->type, length, NULL, &both[i].y)) &&
         runners[i].call(&both[i]) &&
         check_samples(t->engine, both[i].y, i ? "cuBLAS" : timing->name, multiplied, g);
  ok = ok && finish(t, runners, timing);
  weft_vector_destroy(g->a);
  weft_vector_destroy(g->x);
  weft_vector_destroy(both[0].y);
  weft_vector_destroy(both[1].y);
  return ok;
}
