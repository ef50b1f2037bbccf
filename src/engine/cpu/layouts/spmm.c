#include "cpu/layouts/spmm.h"

#include <fenv.h>
#include <stdio.h>
#include <string.h>

#include "base/threads.h"
#include "cpu/csr/host.h"
#include "cpu/typed.h"

/* Columns are summed WIDEST at a time, over a block of rows whose entries stay in the cache meanwhile. */
enum { WIDEST = 8, BLOCK_WORK = 2048 };

/* Fewer products than this are done sooner than threads wake. */
enum { PARALLEL_PRODUCTS = 1 << 15 };

typedef struct {
  const csr_matrix *a;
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
static int64_t first_row_of(const csr_matrix *a, int64_t block) {
  int64_t low = 0, high = a->rows;
  while (low < high) {
    const int64_t middle = (low + high) / 2;
    if (host_offsets(a)[middle] + middle < block * BLOCK_WORK)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

typedef struct {
  cpu_encoding common;
  csr_matrix csr;
} plain_matrix;

static void multiply(const cpu_encoding *common, void *scratch, const product *work) {
  (void)scratch;
  const csr_matrix *a = &((const plain_matrix *)common)->csr;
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

static weft_status encode(cpu_encoding *common, const encode_request *request, encoded_matrix *encoded) {
  weft_matrix_facts *facts = &encoded->facts;
  const csr_matrix a = ((plain_matrix *)common)->csr = *request->csr;
  *request->csr = csr_view_of(&a);
  facts->bytes =
      (a.rows + 1) * (int64_t)sizeof(int64_t) + a.nnz * (int64_t)(sizeof(int32_t) + value_size(&a));
  facts->update_bytes = a.origins.data ? a.nnz * (int64_t)sizeof(int64_t) : 0;
  (void)snprintf(facts->encoding, sizeof facts->encoding, "CSR");
  (void)snprintf(facts->reason, sizeof facts->reason, "it is for several columns");
  return WEFT_OK;
}

static void release(cpu_encoding *common) { csr_free(&((plain_matrix *)common)->csr); }

static void refresh(const cpu_encoding *common, const value_feed *feed) {
  enum { PARALLEL_ENTRIES = 1 << 14 };
  const csr_matrix *a = &((const plain_matrix *)common)->csr;
#pragma omp parallel for num_threads(threads_if(a->nnz >= PARALLEL_ENTRIES))
  for (int64_t k = 0; k < a->nnz; k++)
    feed_value(feed, host_origins(a)[k], (char *)a->values + (size_t)k * feed->to->size);
}

const cpu_layout cpu_spmm_layout = {.bytes = sizeof(plain_matrix),
                                    .encode = encode,
                                    .release = release,
                                    .refresh = refresh,
                                    .multiply = multiply};
