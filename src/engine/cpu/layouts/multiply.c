#include "cpu/layouts/multiply.h"

#include <fenv.h>
#include <omp.h>
#include <stdatomic.h>
#include <string.h>

#include "base/forks.h"
#include "base/integers.h"
#include "base/memory.h"
#include "base/threads.h"
#include "cpu/layouts/encode.h"
#include "cpu/layouts/share.h"

/* Processors fetch cache lines in pairs. */
enum { APART = 128 };

/* A thread that has finished its own tasks helps so many others with theirs, if each has this much work.
 * With less, the counts of tasks would cost more on their way between cores than the help saves. */
enum { NEIGHBOURS = 3, HELPED_COST = 1 << 16 };

/* Less than this is done sooner than two threads wake. */
enum { PARALLEL_COST = 16384 };

/* Of a larger matrix the caches hold too little to make up for reading it out of order. */
enum { PARTLY_CACHED_COST = 6 << 20 };

typedef struct {
  atomic_llong taken; /* of this thread's tasks, by anyone */
  void *sums;         /* for one band; NULL until the thread has touched them */
  char padding[APART - sizeof(atomic_llong) - sizeof(void *)];
} worker;

/* Between multiplies all sums are zero. */
struct cpu_binding {
  const cpu_matrix *a;
  const cpu_kernels *kernels;
  size_t value_bytes, band_bytes;
  int max_threads;
  worker *workers;
  char *band_sums, *partial_sums;
  char padding[APART]; /* so that the rest stays in every thread's cache */
  bool went_backwards;
};

/* All that changes from one multiply to the next, which a thread fetches at one go. */
typedef struct {
  product work;
  bool backwards; /* every other multiply is, to start with the tasks that the caches still hold */
  bool helps, alpha_is_finite;
} call;

static weft_status make_scratch(cpu_binding *b) {
  TRY(ALLOCATE_ZEROED(b->workers, b->max_threads));
  TRY(ALLOCATE(b->band_sums, (size_t)b->max_threads * b->band_bytes));
  return ALLOCATE_ZEROED(b->partial_sums, (size_t)b->a->tasks[b->a->task_count].partial * b->value_bytes);
}

weft_status cpu_bind(const cpu_matrix *a, const isa *with, cpu_binding **binding) {
  const size_t value_bytes = weft_type_size(a->type);
  cpu_binding *b = NULL;
  TRY(ALLOCATE(b, 1));
  *b = (cpu_binding){.a = a,
                     .kernels = with->kernels[a->type],
                     .value_bytes = value_bytes,
                     .band_bytes = ((size_t)a->max_band_rows * value_bytes / APART + 2) * APART,
                     .max_threads = most_threads()};
  if (a->task_count < 2 || cost_of(a) < PARALLEL_COST) b->max_threads = 1;
  const weft_status status = make_scratch(b);
  if (status == WEFT_OK)
    *binding = b;
  else
    cpu_unbind(b);
  return status;
}

void cpu_unbind(cpu_binding *binding) {
  free(binding->workers);
  free(binding->band_sums);
  free(binding->partial_sums);
  free(binding);
}

static char *partial_sums(const cpu_binding *b, const task *t, int64_t row) {
  return b->partial_sums + (size_t)(t->partial + row) * b->value_bytes;
}

/* In most square matrices, the next band is the first to read the stretch of x beside its rows. */
static upcoming upcoming_after(const cpu_binding *b, const call *c, const task *t) {
  const product *work = &c->work;
  const int64_t next = (int64_t)t->first_row + (c->backwards ? -t->rows : t->rows);
  const char *y = (const char *)work->y + (size_t)t->first_row * b->value_bytes;
  if (b->a->rows != b->a->cols || next < 0 || next + t->rows > b->a->cols) return (upcoming){y, y};
  return (upcoming){y, (const char *)work->x + (size_t)next * b->value_bytes};
}

/* Keeps alpha out of the empty rows. */
static __attribute__((noinline)) void finish_row_by_row(const cpu_binding *b, const product *work,
                                                        const task *band, int64_t row, char *sums,
                                                        int64_t count) {
  static const double zero[2];
  uint8_t filled[MAX_BAND_ROWS / 8];
  cpu_find_filled_rows(b->a, band, filled);
  product without_alpha = *work;
  without_alpha.alpha = zero;
  for (const int64_t end = row + count; row < end; row++, sums += b->value_bytes)
    b->kernels->finish(filled[row / 8] >> row % 8 & 1 ? work : &without_alpha, band->first_row + row, sums,
                       1);
}

/* `row` counts within the band. */
static void finish(const cpu_binding *b, const call *c, const task *band, int64_t row, char *sums,
                   int64_t count) {
  if (c->alpha_is_finite)
    b->kernels->finish(&c->work, band->first_row + row, sums, count);
  else
    finish_row_by_row(b, &c->work, band, row, sums, count);
}

static void run_task(const cpu_binding *b, const call *c, const task *t, void *band_sums) {
  const product *work = &c->work;
  void *sums = t->parts > 1 ? partial_sums(b, t, 0) : band_sums;
  if (work->x) {
    const upcoming soon = upcoming_after(b, c, t);
    b->kernels->accumulate(t, work->x, sums, b->a->prefetches ? &soon : NULL);
  }
  if (t->parts == 1) finish(b, c, t, 0, sums, t->rows);
}

/* Each part of a band finishes a share of its rows, adding the parts' sums in their order. */
static void join_parts(const cpu_binding *b, const call *c, const task *t) {
  const task *first = t - t->part;
  const int64_t row = (int64_t)t->rows * t->part / t->parts;
  const int64_t count = (int64_t)t->rows * (t->part + 1) / t->parts - row;
  if (count == 0) return;
  for (const task *other = first + 1; other < first + t->parts; other++)
    b->kernels->merge(partial_sums(b, first, row), partial_sums(b, other, row), count);
  finish(b, c, first, row, partial_sums(b, first, row), count);
}

static void run_tasks_of(const cpu_binding *b, const call *c, int owner, int threads, void *sums) {
  const int64_t first = first_task_of(b->a, owner, threads), end = first_task_of(b->a, owner + 1, threads);
  for (int64_t own = 0, i;
       (i = c->helps ? atomic_fetch_add(&b->workers[owner].taken, 1) : own++) < end - first;)
    run_task(b, c, &b->a->tasks[c->backwards ? end - 1 - i : first + i], sums);
}

static void run_thread(const cpu_binding *b, const call *c, int thread, int threads) {
  /* The program may have set some threads to flush to zero, or to round another way. */
  femode_t programs_mode;
  fegetmode(&programs_mode);
  fesetmode(FE_DFL_MODE);

  worker *self = &b->workers[thread];
  if (!self->sums) self->sums = memset(b->band_sums + (size_t)thread * b->band_bytes, 0, b->band_bytes);
  for (int i = 0; i < (c->helps ? smaller(threads, 1 + NEIGHBOURS) : 1); i++)
    run_tasks_of(b, c, (thread + i) % threads, threads, self->sums);

  const task *tasks = b->a->tasks;
  if (tasks[b->a->task_count].partial > 0) {
    if (threads > 1) {
#pragma omp barrier
    }
    const task *end = tasks + first_task_of(b->a, thread + 1, threads);
    for (const task *t = tasks + first_task_of(b->a, thread, threads); t < end; t++)
      if (t->parts > 1) join_parts(b, c, t);
  }
  fesetmode(&programs_mode);
}

void cpu_multiply(cpu_binding *binding, const product *work) {
  const int64_t cost = cost_of(binding->a);
  const int threads = (int)smaller(binding->max_threads, threads_for(cost, PARALLEL_COST));
  binding->went_backwards = !binding->went_backwards && cost < PARTLY_CACHED_COST;
  call c = {*work, binding->went_backwards, .helps = threads > 1 && cost / threads >= HELPED_COST,
            .alpha_is_finite = scalar_is_finite(binding->a->type, work->alpha)};
  if (scalar_is_zero(binding->a->type, work->alpha)) c.work.x = NULL;

  forks_defer(); /* until the sums are zero again */
  for (int i = 0; c.helps && i < threads; i++)
    atomic_store_explicit(&binding->workers[i].taken, 0, memory_order_relaxed);
  if (threads == 1) {
    run_thread(binding, &c, 0, 1);
  } else {
    const int leader = threads_processor();
#pragma omp parallel num_threads(threads) firstprivate(c)
    {
      threads_leave(leader);
      run_thread(binding, &c, omp_get_thread_num(), omp_get_num_threads());
    }
  }
  forks_allow();
}
