#include "cuda/layouts/wide.h"

#include <math.h>

#include "base/integers.h"
#include "cuda/layouts/turn.h"
#include "kernels/csr/survey.h"
#include "kernels/layouts/wide.h"
#include "modules/wide.h"

enum { MOST_PIECE_BITS = 29 /* a warp counts its entries in an int */ };

#define NAME_KERNEL(name, each, loads) WIDE_##name,
enum { WIDE_KERNELS(NAME_KERNEL, 0) WIDE_turn };
_Static_assert((int)WIDE_turn < (int)MOST_KERNELS, "a binding has room for the kernels");

static weft_status load(weft_type vectors, kernel *loaded) {
#define QUOTE_KERNEL(name, each, loads) "wide_" #name,
  static const char *const names[] = {WIDE_KERNELS(QUOTE_KERNEL, 0)};
  for (int i = 0; i < WIDE_turn; i++) TRY(kernel_load(&wide_modules[vectors], names[i], &loaded[i]));
  return turn_load(vectors, &loaded[WIDE_turn]);
}

static int64_t lane_columns(int which, int64_t scalar_bytes) {
#define COUNT_COLUMNS(name, each, loads) (int64_t)(each) * (loads),
  return (const int64_t[]){WIDE_KERNELS(COUNT_COLUMNS, scalar_bytes)}[which];
}

static int64_t size_of(weft_type type) { return (int64_t)weft_type_size(type); }

wide_fitness wide_fitness_for(const weft_matrix_facts *matrix, weft_type type, const product *work) {
  const double columns = (double)work->columns;
  if (!work->column_major) {
    if (work->ldx > UINT32_MAX / size_of(type)) return WIDE_CANNOT;
    return columns > NARROW_COLUMNS && columns * (double)size_of(type) > LINE_BYTES ? WIDE_IS_BEST
                                                                                    : WIDE_UNLESS_ENCODED;
  }
  const int64_t length = matrix->rows + matrix->cols;
  if ((double)turned_columns_allowed(length, matrix->nnz, type) < fmin(columns, TURNED_WIDE_COLUMNS))
    return WIDE_IF_IT_MUST;
  return columns >= TURNED_WIDE_COLUMNS && (double)matrix->nnz >= TURNED_ENTRIES * (double)length
             ? WIDE_IS_BEST
             : WIDE_UNLESS_ENCODED;
}

/* A multiply of row-major operands. All but `columns` is the same for each of a column-major call's. */
typedef struct {
  int64_t columns, width; /* of the partial sums and of turned operands: the columns in whole loads */
  int piece_bits, share_bits;
  scratch_size scratch;
} wide_plan;

/* As many items as leave the device enough warps. Half a strip has batches twice as long. Long rows take
 * more, and so have fewer partial sums, as long as the strips that then run at once stay in the L2 cache. */
static int share_bits(const cuda_matrix *matrix, int64_t row_bytes) {
  const device_limits *limits = &matrix->gpu->limits;
  const double even = (double)(matrix->nnz + matrix->rows) / SHARING_WARPS / limits->multiprocessors,
               strips = (double)divide_up(row_bytes, WIDE_STRIP_BYTES),
               cached = fmax(1, L2_KEEPS * limits->l2_bytes / (double)(matrix->cols * WIDE_STRIP_BYTES));
  const double usual = fmin(even * (row_bytes <= WIDE_STRIP_BYTES / 2 ? 2 : strips), WIDE_SHARE);
  const double larger = (double)matrix->nnz >= WIDE_SHARE * (double)matrix->rows
                            ? fmin(even * fmin(strips, cached) / LONG_ROW_WAVES, LONG_ROW_SHARE)
                            : fmin(even / LARGE_SHARE_WAVES, LARGE_SHARE);
  return ilogb(fmax(LEAST_WIDE_SHARE, fmax(usual, larger)));
}

/* The piece decides the order of a sum, and so follows neither where X and Y are nor whether they have 16
 * bits. */
static wide_plan plan_for(const cuda_matrix *matrix, const product *work) {
  const int64_t size = size_of(matrix->type), items = matrix->nnz + matrix->rows;
  wide_plan made = {.columns = work->columns};
  if (work->column_major) {
    const int64_t fit = turned_columns_allowed(matrix->rows + matrix->cols, matrix->nnz, matrix->type),
                  step = fit * size >= WIDE_STRIP_BYTES ? WIDE_STRIP_BYTES / size : MOST_A_LOAD;
    if (work->columns > fit) made.columns = smaller(work->columns, fit < step ? step : fit / step * step);
  }
  made.width = round_up(made.columns, MOST_A_LOAD);
  made.share_bits = made.piece_bits = share_bits(matrix, made.columns * size);
  while (made.piece_bits < MOST_PIECE_BITS &&
         (double)((items >> made.piece_bits) * made.width * size) > SPMM_SCRATCH_BYTES)
    made.piece_bits++;
  const int64_t longest = matrix->longest_row ? matrix->longest_row : items,
                slots = longest >> made.piece_bits ? (items >> made.piece_bits) + 1 : 0;
  made.scratch = (scratch_size){(size_t)round_up(slots * made.width * size, LINE_BYTES),
                                (size_t)(slots * divide_up(made.width, WARP)) * sizeof(unsigned)};
  return made;
}

static int64_t turned_bytes(const cuda_matrix *matrix, const product *work, const wide_plan *made,
                            int64_t rows) {
  return round_up(rows * made->width * size_of(vector_type_of(work, matrix->type)), LINE_BYTES);
}

static scratch_size scratch_for(const cuda_matrix *matrix, const product *work) {
  wide_plan made = plan_for(matrix, work);
  if (work->column_major)
    made.scratch.bytes += (size_t)(turned_bytes(matrix, work, &made, matrix->cols) +
                                   turned_bytes(matrix, work, &made, matrix->rows));
  return made.scratch;
}

/* The widest loads that the operands' places allow, and that leave no more than half the lanes idle. */
static int choose_kernel(const product_view *view, const wide_view *a, int64_t size, int64_t scalar_bytes) {
  const uintptr_t places = (uintptr_t)view->x | (uintptr_t)view->y | a->x_stride_bytes |
                           (uintptr_t)((a->y_stride | a->columns) * size);
  for (int which = WIDE_full; which < WIDE_elements; which++) {
    const int64_t each = lane_columns(which, scalar_bytes);
    if (places % (uintptr_t)(each * size) == 0 && (which != WIDE_full || a->columns > each * WARP / 2))
      return which;
  }
  return WIDE_elements;
}

static weft_status launch(const multiply_call *call, const wide_plan *made, product_view view,
                          int64_t columns, int64_t ldx, int64_t ldy) {
  const cuda_matrix *matrix = call->matrix;
  const plain_view *plain = plain_of(matrix);
  const int64_t size = size_of(vector_type_of(call->work, matrix->type));
  wide_view a = {.csr = plain->csr,
                 .share = INT64_C(1) << made->share_bits,
                 .y_stride = ldy,
                 .x_stride_bytes = (uint32_t)(ldx * size),
                 .piece_bits = made->piece_bits,
                 .columns = (int)columns,
                 .width = made->width,
                 .streaming = plain->streaming};
  const int which = choose_kernel(&view, &a, size, size_of(matrix->type));
  const int64_t strips = divide_up(columns, WARP * lane_columns(which, size_of(matrix->type)));
  a.units = divide_up(matrix->nnz + matrix->rows, a.share);
  a.strip = (int)round_up(divide_up(columns, strips), SECTOR_BYTES / size);
  a.strips = (int)divide_up(columns, a.strip);
  const int layers = (int)divide_up(a.strips, MOST_BLOCKS_Y);
  call_stack stack;
  stack.size = 0;
  CALL_STACK_PUSH(&stack, view);
  CALL_STACK_PUSH(&stack, a);
  return call_stack_launch(&stack, &call->kernels[which],
                           &(launch_shape){.stream = call->engine->stream,
                                           .blocks = divide_up(a.units, WIDE_THREADS / WARP),
                                           .blocks_y = (int)divide_up(a.strips, layers),
                                           .blocks_z = layers,
                                           .threads = WIDE_THREADS,
                                           .start_early = true});
}

/* Of the columns from `first` on. */
static weft_status multiply_turned(const multiply_call *call, const wide_plan *made, int64_t first) {
  const cuda_matrix *matrix = call->matrix;
  const product *work = call->work;
  const kernel *turn = &call->kernels[WIDE_turn];
  const int64_t columns = smaller(made->columns, work->columns - first),
                width = round_up(columns, MOST_A_LOAD),
                skipped = first * size_of(vector_type_of(work, matrix->type));
  product_view view = call->view;
  char *x = (char *)view.partials + made->scratch.bytes,
       *y = x + turned_bytes(matrix, work, made, matrix->cols);
  if (view.x) {
    TRY(turn_block(call->engine, turn,
                   (turning){(const char *)view.x + skipped * work->ldx, x, matrix->cols, columns, work->ldx,
                             width, width}));
    view.x = x;
  }
  if (reads_y(work, matrix->type))
    TRY(turn_block(call->engine, turn,
                   (turning){(const char *)view.y_in + skipped * work->ldy, y, matrix->rows, columns,
                             work->ldy, width, width}));
  view.y_in = view.y = y;
  TRY(launch(call, made, view, width, width, width));
  return turn_block(call->engine, turn,
                    (turning){y, (char *)call->view.y + skipped * work->ldy, columns, matrix->rows, width,
                              work->ldy, matrix->rows});
}

static weft_status multiply(const multiply_call *call) {
  const product *work = call->work;
  const wide_plan made = plan_for(call->matrix, work);
  if (!work->column_major) return launch(call, &made, call->view, work->columns, work->ldx, work->ldy);
  for (int64_t first = 0; first < work->columns; first += made.columns)
    TRY(multiply_turned(call, &made, first));
  return WEFT_OK;
}

const columns_multiply wide_multiply = {load, scratch_for, multiply};
