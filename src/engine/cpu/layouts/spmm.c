#include "cpu/layouts/spmm.h"

#include <fenv.h>
#include <string.h>

#include "base/threads.h"
#include "cpu/typed.h"

/* Columns are summed WIDEST at a time, over a block of rows whose entries stay in the cache meanwhile. */
enum { WIDEST = 8, BLOCK_WORK = 2048 };

/* Fewer products than this are done sooner than threads wake. */
enum { PARALLEL_PRODUCTS = 1 << 15 };

typedef struct {
  const host_csr *a;
  const product *work;
  const void *x; /* NULL if alpha is zero */
  bool reads_y;
  int64_t x_strides[AXES], y_strides[AXES];
} job;

#define PRECISION f32
#include "cpu/layouts/spmm.inc"
#define PRECISION f64
#include "cpu/layouts/spmm.inc"
#define PRECISION cf32
#include "cpu/layouts/spmm.inc"
#define PRECISION cf64
#include "cpu/layouts/spmm.inc"

#define LIST(name, type, part, parts) [type] = multiply_rows_##name,
static void (*const multiply_rows[TYPE_COUNT])(const job *, int64_t, int64_t) = {PRECISIONS(LIST)};

/* Blocks have equal work, in which a row counts as one entry. */
static int64_t first_row_of(const host_csr *a, int64_t block) {
  int64_t low = 0, high = a->rows;
  while (low < high) {
    const int64_t middle = (low + high) / 2;
    if (a->offsets[middle] + middle < block * BLOCK_WORK)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

void cpu_spmm(const host_csr *a, const product *work) {
  job j = {.a = a,
           .work = work,
           .x = scalar_is_zero(a->type, work->alpha) ? NULL : work->x,
           .reads_y = !scalar_is_zero(a->type, work->beta),
           .x_strides = {1, 1},
           .y_strides = {1, 1}};
  j.x_strides[work->column_major] = work->ldx;
  j.y_strides[work->column_major] = work->ldy;
  const int64_t blocks = (a->nnz + a->rows) / BLOCK_WORK + 1;
  const int leader = threads_processor();
#pragma omp parallel num_threads(threads_if(a->nnz + a->rows >= PARALLEL_PRODUCTS / work->columns))
  {
    threads_leave(leader);
    femode_t programs_mode; /* which may flush to zero, or round another way */
    fegetmode(&programs_mode);
    fesetmode(FE_DFL_MODE);
#pragma omp for schedule(guided)
    for (int64_t block = 0; block < blocks; block++)
      multiply_rows[a->type](&j, first_row_of(a, block), first_row_of(a, block + 1));
    fesetmode(&programs_mode);
  }
}
