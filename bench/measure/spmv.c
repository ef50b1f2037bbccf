#include "measure/spmv.h"

#include <math.h>
#include <omp.h>

#include "measure/verify.h"

enum { WEFT = 0, FIRST_PEER };

typedef struct {
  const platform *platform;
  weft_engine *engine;
  weft_matrix *matrix;
  scalar one, zero;
  operands operands;
  void *host_x, *host_y;
  runner runners[MAX_RUNNERS];
} contest;

static bool call_weft(void *state) {
  const contest *c = state;
  return succeeded(
      weft_spmv(c->engine, WEFT_OP_NONE, &c->one, c->matrix, c->operands.x, &c->zero, c->operands.y));
}

static bool make_operands(contest *c, const weft_csr *a) {
  const size_t size = weft_type_size(a->value_type);
  operands *o = &c->operands;
  o->host = a;
  c->host_x = random_vector(a->value_type, a->cols, 1);
  c->host_y = allocate(a->rows, size);
  return c->host_x && c->host_y && csr_to_device(c->platform, a, &o->device) &&
         copy_to_device(c->platform, c->host_x, a->cols * size, &o->x) &&
         c->platform->allocate(a->rows * size, &o->y);
}

/* From arrays already on the device. A GPU gets the better of two, since the first also loads the kernels. */
static bool time_setup(contest *c, const weft_matrix_options *options, double *microseconds) {
  *microseconds = INFINITY;
  for (int attempt = 0; attempt <= c->platform->is_gpu; attempt++) {
    weft_matrix_destroy(c->matrix);
    c->matrix = NULL;
    const double start = omp_get_wtime();
    if (!succeeded(weft_matrix_from_csr(c->engine, &c->operands.device, options, &c->matrix)) ||
        !succeeded(weft_engine_synchronize(c->engine)))
      return false;
    *microseconds = fmin(*microseconds, 1e6 * (omp_get_wtime() - start));
  }
  return true;
}

/* Negates x first, so that a result kept from an earlier call does not pass. */
static bool validate(const contest *c, const runner *r, bool graph) {
  const platform *p = c->platform;
  const weft_csr *a = c->operands.host;
  const size_t size = weft_type_size(a->value_type);
  double unused = 0;
  for (int64_t i = 0; i < a->cols; i++)
    set_value(c->host_x, a->value_type, i, -value_at(c->host_x, a->value_type, i));
  poison(c->host_y, a->value_type, a->rows);
  return p->copy(c->operands.x, c->host_x, a->cols * size) &&
         p->copy(c->operands.y, c->host_y, a->rows * size) && p->stopwatch(r, 2, graph, &unused) &&
         p->copy(c->host_y, c->operands.y, a->rows * size) &&
         verify(a, 1, c->host_x, 0, NULL, c->host_y, NULL);
}

static void leave_out(const char *name, const peer *p, runner *r) {
  complain("%s: the peer %s is left out: %s", name, p->name, last_failure());
  r->call = NULL;
}

static void create_peers(contest *c, const peer_library *library, const char *name) {
  if (c->operands.host->offset_type != WEFT_I32) {
    complain("%s: the peers are left out: they take fewer than 2^31 non-zeros", name);
    return;
  }
  for (int i = 0; i < MAX_PEERS && library->peers[i].name; i++)
    if (!library->peers[i].create(&c->operands, &c->runners[FIRST_PEER + i]))
      leave_out(name, &library->peers[i], &c->runners[FIRST_PEER + i]);
}

static bool compete(contest *c, const peer_library *library, const char *name, timing *result) {
  double times[MAX_RUNNERS];
  create_peers(c, library, name);
  race(c->platform, c->runners, MAX_RUNNERS, times);
  result->microseconds = times[WEFT];
  if (!validate(c, &c->runners[WEFT], c->platform->is_gpu) || isnan(times[WEFT])) return false;
  for (int i = 0; i < MAX_PEERS; i++) {
    runner *r = &c->runners[FIRST_PEER + i];
    if (r->call && (!validate(c, r, c->platform->is_gpu) || isnan(times[FIRST_PEER + i])))
      leave_out(name, &library->peers[i], r);
    result->peer_microseconds[i] = r->call ? times[FIRST_PEER + i] : NAN;
  }
  return true;
}

bool time_spmv(const testbed *t, const peer_library *library, const char *name, const weft_csr *a,
               const weft_matrix_options *options, timing *result) {
  if (a->nnz == 0) return FAIL("there are no non-zeros to time");
  if (!(t->platform->is_gpu ? has_room_for(a, 1, 1) : has_room_for(a, 3, 2))) return false;
  contest c = {.platform = t->platform,
               .engine = t->engine,
               .one = make_scalar(a->value_type, 1),
               .zero = make_scalar(a->value_type, 0),
               .runners[WEFT] = {.call = call_weft, .state = &c}};
  const bool ok = make_operands(&c, a) && time_setup(&c, options, &result->setup_microseconds) &&
                  succeeded(weft_matrix_get_facts(c.matrix, &result->facts)) &&
                  validate(&c, &c.runners[WEFT], false) && compete(&c, library, name, result);
  for (runner *r = c.runners; r < c.runners + MAX_RUNNERS; r++)
    if (r->destroy) r->destroy(r->state);
  weft_matrix_destroy(c.matrix);
  csr_release(c.platform, &c.operands.device);
  c.platform->release(c.operands.x);
  c.platform->release(c.operands.y);
  free(c.host_x);
  free(c.host_y);
  return ok;
}
