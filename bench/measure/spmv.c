#include "measure/spmv.h"

#include <math.h>
#include <omp.h>

#include "measure/verify.h"

enum { WEFT = 0, UPDATE, IDLE, FIRST_PEER };

typedef struct {
  const platform *platform;
  weft_engine *engine;
  weft_matrix *matrix;
  weft_matrix_options options;
  scalar one, zero;
  operands operands;
  weft_csr applied;     /* unless the op is none */
  operands written_out; /* of the peers that take that, once there is one */
  int64_t x_count, y_count;
  void *host_x, *host_y;
  void *column_x, *column_y;
  runner runners[MAX_RUNNERS];
} contest;

static bool call_weft(void *state) {
  const contest *c = state;
  const operands *o = &c->operands;
  const bench_call *call = &o->call;
  if (call->columns == 1)
    return succeeded(weft_spmv(c->engine, call->op, &c->one, c->matrix, o->x, &c->zero, o->y));
  return succeeded(weft_spmm(c->engine, call->order, call->op, call->columns, &c->one, c->matrix, o->x,
                             call_leading(call, o->applied->cols), &c->zero, o->y,
                             call_leading(call, o->applied->rows)));
}

/* The peers do not check the indices either. */
static bool call_sampled(void *state) {
  const contest *c = state;
  const operands *o = &c->operands;
  return succeeded(weft_sddmm(c->engine, &(weft_sampling){.csr = &o->device,
                                                          .x = o->x,
                                                          .y = sampled_y(o),
                                                          .width = o->call.columns,
                                                          .values = o->y,
                                                          .vector_type = o->host->value_type,
                                                          .unchecked = true}));
}

static bool call_transient(void *state) {
  contest brief = *(const contest *)state;
  const bool ok =
      succeeded(weft_matrix_from_csr(brief.engine, &brief.operands.device, &brief.options, &brief.matrix)) &&
      call_weft(&brief);
  weft_matrix_destroy(brief.matrix);
  return ok;
}

static bool call_update(void *state) {
  const contest *c = state;
  return succeeded(weft_matrix_update(c->engine, c->matrix, c->operands.device.values));
}

static bool make_operands(contest *c, const weft_csr *a) {
  const size_t size = weft_type_size(a->value_type);
  operands *o = &c->operands;
  o->host = a;
  o->applied = o->call.op ? &c->applied : a;
  if (o->call.op && !write_out_op(&o->call, a, &c->applied)) return false;
  c->x_count = (o->applied->cols + (o->call.sampled ? call_y_row(a) : 0)) * o->call.columns;
  c->y_count = o->call.sampled ? a->nnz : o->applied->rows * o->call.columns;
  c->host_x = random_vector(a->value_type, c->x_count, 1);
  c->host_y = allocate(c->y_count, size);
  c->column_x = allocate(o->applied->cols, size);
  c->column_y = allocate(o->applied->rows, size);
  return c->host_x && c->host_y && c->column_x && c->column_y && csr_to_device(c->platform, a, &o->device) &&
         copy_to_device(c->platform, c->host_x, c->x_count * size, &o->x) &&
         c->platform->allocate(c->y_count * size, &o->y);
}

/* SDDMM has no set-up. */
static bool describe_pattern(const weft_csr *a, timing *result) {
  result->facts =
      (weft_matrix_facts){.rows = a->rows,
                          .cols = a->cols,
                          .nnz = a->nnz,
                          .value_type = a->value_type,
                          .layout = WEFT_LAYOUT_CSR,
                          .bytes = (a->rows + 1) * (int64_t)weft_type_size(a->offset_type) +
                                   a->nnz * (int64_t)(sizeof(int32_t) + weft_type_size(a->value_type)),
                          .encoding = "CSR",
                          .reason = "SDDMM reads the pattern as it is given"};
  result->setup_microseconds = 0;
  return true;
}

/* From arrays already on the device. A GPU gets the better of two, since the first also loads the kernels. */
static bool time_setup(contest *c, timing *result) {
  const bench_call *call = &c->operands.call;
  if (call->sampled) return describe_pattern(c->operands.host, result);
  const weft_product shape = {.op = call->op, .columns = call->columns, .order = call->order};
  result->setup_microseconds = INFINITY;
  for (int attempt = 0; attempt <= c->platform->is_gpu; attempt++) {
    weft_matrix_destroy(c->matrix);
    c->matrix = NULL;
    const double start = omp_get_wtime();
    if (!succeeded(weft_matrix_from_csr(c->engine, &c->operands.device, &c->options, &c->matrix)) ||
        !succeeded(weft_multiply_prepare(c->engine, c->matrix, &shape, &result->facts)) ||
        !succeeded(weft_engine_synchronize(c->engine)))
      return false;
    result->setup_microseconds = fmin(result->setup_microseconds, 1e6 * (omp_get_wtime() - start));
  }
  return true;
}

static void take_column(const contest *c, const void *from, int64_t rows, int column, void *to) {
  const weft_type type = c->operands.host->value_type;
#pragma omp parallel for
  for (int64_t i = 0; i < rows; i++)
    set_value(to, type, i, value_at(from, type, call_position(&c->operands.call, rows, i, column)));
}

/* Of many columns, the first, the last and two between: the reference is slow. */
static bool verify_result(const contest *c) {
  const weft_csr *a = c->operands.applied;
  if (c->operands.call.sampled) return verify_sampled(a, c->operands.call.columns, c->host_x, c->host_y);
  const int last = c->operands.call.columns - 1, steps = last < 3 ? last : 3;
  for (int step = 0; step <= steps; step++) {
    const int column = step ? (int)((int64_t)last * step / steps) : 0;
    take_column(c, c->host_x, a->cols, column, c->column_x);
    take_column(c, c->host_y, a->rows, column, c->column_y);
    if (!verify(a, 1, c->column_x, 0, NULL, c->column_y, NULL)) return false;
  }
  return true;
}

/* Negates x first, so that a result kept from an earlier call does not pass. */
static bool validate(const contest *c, const runner *r, bool graph) {
  const platform *p = c->platform;
  const weft_type type = c->operands.host->value_type;
  const size_t size = weft_type_size(type);
  const bench_call *call = &c->operands.call;
  const int64_t negated = call->sampled ? c->operands.host->rows * call->columns : c->x_count;
  double unused = 0;
#pragma omp parallel for
  for (int64_t i = 0; i < negated; i++) set_value(c->host_x, type, i, -value_at(c->host_x, type, i));
  (call->sampled ? spoil : poison)(c->host_y, type, c->y_count);
  return p->copy(c->operands.x, c->host_x, c->x_count * size) &&
         p->copy(c->operands.y, c->host_y, c->y_count * size) &&
         p->stopwatch(r, 2, graph && !r->plain_only, &unused) &&
         p->copy(c->host_y, c->operands.y, c->y_count * size) && verify_result(c);
}

static void leave_out(const char *name, const peer *p, runner *r) {
  complain("%s: the peer %s is left out: %s", name, p->name, last_failure());
  r->call = NULL;
}

static bool create_peer(contest *c, const peer *p, runner *r) {
  operands *o = &c->written_out;
  if (p->written_out && !o->host) {
    *o = c->operands;
    o->call.op = WEFT_OP_NONE;
    if (!csr_to_device(c->platform, o->host = &c->applied, &o->device)) o->applied = NULL;
  }
  return p->written_out ? o->applied && p->create(o, r) : p->create(&c->operands, r);
}

static void create_peers(contest *c, const peer_library *library, const char *name) {
  if (c->operands.host->offset_type != WEFT_I32) {
    complain("%s: the peers are left out: they take fewer than 2^31 non-zeros", name);
    return;
  }
  for (int i = 0; i < MAX_PEERS && library->peers[i].name; i++)
    if (!create_peer(c, &library->peers[i], &c->runners[FIRST_PEER + i]))
      leave_out(name, &library->peers[i], &c->runners[FIRST_PEER + i]);
}

typedef struct {
  const contest *c;
  const runner *multiply; /* NULL to time the other kernel alone */
} loop;

static bool call_in_loop(void *state) {
  const loop *l = state;
  const operands *o = &l->c->operands;
  const size_t size = weft_type_size(o->host->value_type);
  return (!l->multiply || l->multiply->call(l->multiply->state)) &&
         l->c->platform->rewrite(o->x, l->c->x_count * size, o->y, l->c->y_count * size);
}

/* What each multiply adds to a loop with another kernel in it. Noise cannot take that below a nanosecond. */
static void race_in_loop(const contest *c, double *times) {
  loop loops[MAX_RUNNERS];
  runner runners[MAX_RUNNERS];
  for (int i = 0; i < MAX_RUNNERS; i++) {
    loops[i] = (loop){c, i == IDLE ? NULL : &c->runners[i]};
    runners[i] = (runner){.call = i == IDLE || c->runners[i].call ? call_in_loop : NULL,
                          .state = &loops[i],
                          .plain_only = c->runners[i].plain_only};
  }
  race(c->platform, runners, MAX_RUNNERS, times);
  const double idle = times[IDLE];
  for (int i = 0; i < MAX_RUNNERS; i++) times[i] = times[i] - idle < 1e-3 ? 1e-3 : times[i] - idle;
}

static bool compete(contest *c, const peer_library *library, const char *name, timing *result) {
  double times[MAX_RUNNERS];
  create_peers(c, library, name);
  for (int i = 0; i < MAX_RUNNERS; i++) c->runners[i].plain_only = c->operands.call.transient;
  if (c->operands.call.back_to_back)
    race(c->platform, c->runners, MAX_RUNNERS, times);
  else
    race_in_loop(c, times);
  result->microseconds = times[WEFT];
  result->update_microseconds = times[UPDATE];
  if (c->runners[UPDATE].call && isnan(times[UPDATE])) return false;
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
               const bench_call *call, const weft_matrix_options *options, timing *result) {
  if (a->nnz == 0) return FAIL("there are no non-zeros to time");
  const int variants = (call->op || call->columns > 1) + (call->op != WEFT_OP_NONE);
  if (!(t->platform->is_gpu ? has_room_for(a, 1 + variants, 1 + call->columns)
                            : has_room_for(a, 3 + 2 * variants, 1 + 2 * call->columns)))
    return false;
  bool (*const timed)(void *) = call->sampled ? call_sampled : call->transient ? call_transient : call_weft;
  contest c = {.platform = t->platform,
               .engine = t->engine,
               .one = make_scalar(a->value_type, 1),
               .zero = make_scalar(a->value_type, 0),
               .options = *options,
               .operands.call = *call,
               .runners = {[WEFT] = {.call = timed, .state = &c},
                           [UPDATE] = {.call = options->updatable ? call_update : NULL, .state = &c}}};
  const bool ok = make_operands(&c, a) && time_setup(&c, result) && validate(&c, &c.runners[WEFT], false) &&
                  compete(&c, library, name, result);
  for (runner *r = c.runners; r < c.runners + MAX_RUNNERS; r++)
    if (r->destroy) r->destroy(r->state);
  weft_matrix_destroy(c.matrix);
  csr_release(c.platform, &c.operands.device);
  csr_release(c.platform, &c.written_out.device);
  c.platform->release(c.operands.x);
  c.platform->release(c.operands.y);
  csr_release(&cpu_platform, &c.applied);
  free(c.column_x);
  free(c.column_y);
  free(c.host_x);
  free(c.host_y);
  return ok;
}
