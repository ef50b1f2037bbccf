#include "cpu/triangular/triangular.h"

#include <math.h>
#include <sched.h>

#include "base/memory.h"
#include "base/threads.h"
#include "cpu/csr/host.h"
#include "cpu/triangular/plan.h"
#include "cpu/typed.h"

typedef struct {
  const void *b;
  void *x;
  int64_t b_stride, x_stride;
} one_column;

/* A row of U that is so many times longer than the rest of a row is searched, or a dense one would cost every
 * row its length. */
enum { LOPSIDED = 32 };

static int by_column(const void *a, const void *b) { return *(const int32_t *)a - *(const int32_t *)b; }

#define PRECISION f32
#include "cpu/triangular/loops.inc"
#define PRECISION f64
#include "cpu/triangular/loops.inc"
#define PRECISION cf32
#include "cpu/triangular/loops.inc"
#define PRECISION cf64
#include "cpu/triangular/loops.inc"

static const struct {
  void (*substitute)(const backend_triangle *plan, int32_t block, one_column v);
  void (*eliminate)(const triangle *lower, int64_t *at, void *factored);
} loops[TYPE_COUNT] = {
#define LIST_LOOPS(name, type, part, parts) [type] = {substitute_##name, eliminate_##name},
    PRECISIONS(LIST_LOOPS)};

/* Each column in turn, while the block is in the cache. */
static void solve_block(const backend_triangle *plan, int32_t block, const product *work) {
  const int64_t size = (int64_t)weft_type_size(plan->type);
  const dense_strides b = strides_of(work, work->ldx), x = strides_of(work, work->ldy);
  for (int64_t column = 0; column < columns_of(work); column++)
    loops[plan->type].substitute(plan, block,
                                 (one_column){(const char *)work->x + column * b.column * size,
                                              (char *)work->y + column * x.column * size, b.row, x.row});
}

/* Each wave is cut into `shares`. Unlike a barrier, the counts hold nobody up for a thread that has lost its
 * processor between two shares. */
typedef struct {
  _Alignas(64) _Atomic int64_t taken;
  _Alignas(64) _Atomic int64_t done;
  int shares;
} progress;

static void take_shares(const backend_triangle *plan, const product *work, progress *so_far) {
  enum { SPINS_A_YIELD = 4096 };
  const int shares = so_far->shares;
  for (int64_t ticket; (ticket = so_far->taken++) < (int64_t)plan->waves * shares; so_far->done++) {
    const int64_t wave = ticket / shares, share = ticket % shares;
    const int64_t first = plan->wave_starts[wave], blocks = plan->wave_starts[wave + 1] - first;
    for (unsigned spins = 1; so_far->done < wave * shares; spins++)
      if (spins % SPINS_A_YIELD == 0) sched_yield();
    for (int64_t i = blocks * share / shares; i < blocks * (share + 1) / shares; i++)
      solve_block(plan, plan->by_wave[first + i], work);
  }
}

static void solve_with(const backend_triangle *plan, const product *work) {
  const int available = threads_if(plan->most_threads > 1);
  progress so_far = {.shares = plan->most_threads < available ? plan->most_threads : available};
  if (so_far.shares <= 1) {
    for (int32_t block = 0; block < plan->blocks; block++) solve_block(plan, block, work);
    return;
  }
  const int leaders = threads_processor();
#pragma omp parallel num_threads(so_far.shares)
  {
    threads_leave(leaders);
    take_shares(plan, work, &so_far);
  }
}

static weft_status solve(backend_engine *engine, const triangle_chain *chain, const product *work) {
  product next = *work;
  (void)engine;
  for (int i = 0; i < chain->count; i++) {
    solve_with(chain->of[i].plan, &next);
    next.x = next.y;
    next.ldx = next.ldy;
  }
  return WEFT_OK;
}

static weft_status eliminate(backend_engine *engine, const triangle *lower, const int32_t *by_level,
                             void *factored) {
  int64_t *at = NULL;
  (void)engine, (void)by_level;
  TRY(ALLOCATE_ZEROED(at, lower->a.rows));
  loops[lower->a.type].eliminate(lower, at, factored);
  free(at);
  return WEFT_OK;
}

const triangular_backend cpu_triangular_backend = {
    .analyse = cpu_triangle_analyse, .load = cpu_triangle_load, .solve = solve, .eliminate = eliminate};
