#include "cpu/layouts/spmm.h"

#include <fenv.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/integers.h"
#include "base/threads.h"
#include "cpu/csr/sort.h"

/* Rows and entries in a block, which stays in the nearest cache while its columns take their turns. */
enum { BLOCK_WORK = 1024, TURNS_PER_THREAD = 16 };

/* Rows of a column-major X or Y that are transposed at a time, LANES columns wide. */
enum { TILE_ROWS = 128 };

/* Fewer products than this are done sooner than threads wake. */
enum { PARALLEL_PRODUCTS = 1 << 16 };

/* What the nearer caches hold, and the last. */
enum { NEAR_BYTES = 1 << 20, CACHED_BYTES = 16 << 20 };

typedef struct {
  cpu_encoding common;
  csr_matrix csr;
  bool column_major;
} plain_matrix;

typedef struct {
  const csr_matrix *a;
  const cpu_kernels *kernels;
  size_t size; /* of a value */
  char *panel; /* room for LANES columns of X in row-major order, or NULL */
} job;

/* Then all the columns take one turn. */
static bool is_narrow(const job *j, const product *work) { return work->columns * j->size <= CACHE_LINE; }

/* To prefetch a narrow row takes as many instructions as to multiply it, which only a wait for memory repays.
 */
static bool is_worth_prefetching(const job *j, const product *work) {
  const int64_t row_bytes = work->columns * (int64_t)j->size;
  return is_narrow(j, work) ? (j->a->rows + j->a->cols) * row_bytes > CACHED_BYTES
                            : j->a->cols * row_bytes > NEAR_BYTES;
}

/* X is row-major, and Y in the order that `work` says. */
static void multiply_block(const job *j, const product *work, int64_t first, int64_t end) {
  const bool prefetches = is_worth_prefetching(j, work);
  product rows = *work;
  if (!work->column_major) {
    rows.y = (char *)work->y + first * work->ldy * j->size;
    j->kernels->multiply_rows(j->a, first, end, &rows, prefetches);
    return;
  }
  _Alignas(64) double tile[TILE_ROWS * LANES * 2];
  rows.y = tile;
  rows.ldy = work->columns;
  for (int64_t count; (count = smaller(end - first, TILE_ROWS)) > 0; first += count) {
    char *y = (char *)work->y + first * j->size;
    if (!scalar_is_zero(j->a->type, work->beta))
      j->kernels->transpose(tile, rows.ldy, y, (dense_runs){work->columns, count, work->ldy});
    j->kernels->multiply_rows(j->a, first, first + count, &rows, prefetches);
    j->kernels->transpose(y, work->ldy, tile, (dense_runs){count, work->columns, rows.ldy});
  }
}

/* The offsets are not in a cache yet, so a walk along them is quicker than a search. */
static int64_t block_end(const csr_matrix *a, int64_t first, int64_t end) {
  const int64_t *offsets = host_offsets(a), most = offsets[first] + first + BLOCK_WORK;
  int64_t row = first + 1;
  while (row + LANES <= end && offsets[row + LANES] + row + LANES <= most) row += LANES;
  while (row < end && offsets[row + 1] + row + 1 <= most) row++;
  return row;
}

/* The whole team calls this and the next. */
static void multiply_blocks(const job *j, const product *work) {
  const int64_t total = j->a->nnz + j->a->rows;
  const int64_t turns = smaller(total / BLOCK_WORK + 1, (int64_t)TURNS_PER_THREAD * omp_get_num_threads());
#pragma omp for schedule(dynamic)
  for (int64_t turn = 0; turn < turns; turn++) {
    const int64_t share = total / turns + 1, end = host_row_at(j->a, share * (turn + 1));
    for (int64_t first = host_row_at(j->a, share * turn), next; first < end; first = next) {
      next = is_narrow(j, work) ? end : block_end(j->a, first, end);
      multiply_block(j, work, first, next);
    }
  }
}

/* Without a panel, each column is a row-major matrix as it stands. */
static void multiply_by_panels(const job *j, const product *work) {
  const int64_t widest = j->panel ? LANES : 1, height = j->a->cols;
  for (int64_t first = 0; first < work->columns; first += widest) {
    product some = *work;
    some.ldx = some.columns = smaller(work->columns - first, widest);
    some.y = (char *)work->y + first * work->ldy * j->size;
    if (work->x) some.x = (const char *)work->x + first * work->ldx * j->size;
    if (work->x && some.columns > 1) {
#pragma omp for schedule(static)
      for (int64_t row = 0; row < height; row += TILE_ROWS)
        j->kernels->transpose(j->panel + row * some.ldx * j->size, some.ldx,
                              (const char *)some.x + row * j->size,
                              (dense_runs){some.columns, smaller(height - row, TILE_ROWS), work->ldx});
      some.x = j->panel;
    }
    multiply_blocks(j, &some);
  }
}

void cpu_multiply_columns(const csr_matrix *a, const isa *with, void *panel, const product *work) {
  const job j = {a, with->kernels[a->type], value_size(a), panel};
  product used = *work;
  if (scalar_is_zero(a->type, work->alpha)) used.x = NULL;
  const int leader = threads_processor();
#pragma omp parallel num_threads(threads_for(a->nnz + a->rows, PARALLEL_PRODUCTS / (work->columns + 2)))
  {
    threads_leave(leader);
    femode_t programs_mode; /* which may flush to zero, or round another way */
    fegetmode(&programs_mode);
    fesetmode(FE_DFL_MODE);
    (work->column_major ? multiply_by_panels : multiply_blocks)(&j, &used);
    fesetmode(&programs_mode);
  }
}

static void multiply(const cpu_encoding *common, void *scratch, const product *work) {
  cpu_multiply_columns(&((const plain_matrix *)common)->csr, isa_best(), scratch, work);
}

/* A copy of X pays only if its rows are read more than once. */
static weft_status bind(const cpu_encoding *common, void **scratch) {
  const plain_matrix *self = (const plain_matrix *)common;
  if (!self->column_major || self->csr.nnz <= self->csr.cols) return WEFT_OK;
  return host_allocate_scattered(self->csr.cols * LANES, value_size(&self->csr), scratch);
}

static weft_status encode(cpu_encoding *common, const encode_request *request, encoded_matrix *encoded) {
  weft_matrix_facts *facts = &encoded->facts;
  const csr_matrix a = ((plain_matrix *)common)->csr = *request->csr;
  ((plain_matrix *)common)->column_major = request->operand == OPERAND_COLUMNS;
  *request->csr = csr_view_of(&a);
  facts->bytes =
      (a.rows + 1) * (int64_t)sizeof(int64_t) + a.nnz * (int64_t)(sizeof(int32_t) + value_size(&a));
  facts->update_bytes = a.origins.data ? a.nnz * (int64_t)sizeof(int64_t) : 0;
  (void)snprintf(facts->encoding, sizeof facts->encoding, "CSR");
  (void)snprintf(facts->reason, sizeof facts->reason, "it is for several columns");
  return WEFT_OK;
}

static weft_status decode(const cpu_encoding *common, matrix_variant variant, row_order order,
                          bool with_origins, csr_matrix *decoded) {
  const csr_matrix *a = &((const plain_matrix *)common)->csr;
  const input_matrix input = input_of(a);
  (void)order;
  TRY(host_sort(&input, variant, with_origins, decoded));
  host_trace_origins(decoded, host_origins(a));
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
                                    .decode = decode,
                                    .refresh = refresh,
                                    .bind = bind,
                                    .unbind = free,
                                    .multiply = multiply};
