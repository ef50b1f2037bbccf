/* The layout for SpMM. kernels/layouts/spmm.h draws it. */
#include "kernels/layouts/spmm.h"

#include "cuda/layouts/layout.h"
#include "modules/spmm.h"
#include "modules/spmm_encode.h"

enum { LOAD_BYTES = 16, LINE_LOADS = 8 };

/* The matrix has a launch for each kernel, in this order. A multiply picks among them, and gives each its
 * shape. */
#define NAME_KERNEL(name, bytes, loads) SPMM_##name,
enum { SPMM_KERNELS(NAME_KERNEL) SPMM_join, SPMM_turn, SPMM_KERNEL_COUNT };

#define DESCRIBE_KERNEL(name, bytes, loads) {"spmm_" #name, bytes, loads},
static const struct {
  const char *name;
  int bytes, loads;
} kernels[SPMM_KERNEL_COUNT] = {SPMM_KERNELS(DESCRIBE_KERNEL){"join_pieces", 0, 1}, {"turn_columns", 0, 0}};

/* The view of each launch. */
typedef struct {
  spmm_view slices;
  int turned_columns; /* of a column-major X that are copied to row-major scratch at a time, or 0 */
} stored_slices;

static const stored_slices *stored_in(const cuda_matrix *matrix) {
  return (const stored_slices *)matrix->launches[0].view;
}

#define RUN_ENCODER(e, name, view, threads) RUN_THREADS((e)->engine, &spmm_encode_module, name, view, threads)

static int piece_length(const cuda_matrix *matrix) {
  const double entries_each = (double)matrix->nnz / matrix->gpu->limits.multiprocessors;
  return (int)(entries_each < SHORT_PIECE_ENTRIES      ? SHORT_PIECE
               : entries_each < MIDDLING_PIECE_ENTRIES ? MIDDLING_PIECE
                                                       : LONG_PIECE);
}

static weft_status cut_rows(encoder *e, spmm_encoding *built, slice_counts *counts) {
  const int64_t rows = built->csr.rows;
  TRY(BORROW(e->engine, built->row_pieces, rows + 1));
  TRY(BORROW(e->engine, built->first_partials, rows));
  TRY(BORROW(e->engine, built->counts, 1));
  TRY(cuda_engine_fill(e->engine, built->counts, 0, sizeof *counts));
  TRY(RUN_ENCODER(e, "count_pieces", *built, rows));
  TRY(scan_counts(e->engine, built->row_pieces, rows, &built->pieces));
  TRY(cuda_engine_read(e->engine, counts, built->counts, sizeof *counts));
  built->long_count = (int32_t)(counts->few + counts->many);
  if (!built->long_count) return WEFT_OK;
  TRY(KEEP(e, built->long_rows, built->long_count));
  TRY(cuda_engine_fill(e->engine, built->counts, 0, sizeof *counts));
  return RUN_ENCODER(e, "list_long_rows", *built, rows);
}

static weft_status fill_slices(encoder *e, spmm_encoding *built, int64_t *depth) {
  const int64_t slices = divide_up(built->pieces, WARP);
  TRY(KEEP(e, built->targets, built->pieces));
  TRY(KEEP(e, built->lengths, built->pieces));
  TRY(KEEP(e, built->starts, slices + 1));
  TRY(borrow_indices(e->engine, built->pieces, built->csr.nnz, &built->firsts));
  TRY(RUN(e->engine, &spmm_encode_module, "sort_pieces", *built,
          .blocks = divide_up(built->pieces, WINDOW_PIECES), .threads = WINDOW_PIECES));
  TRY(scan_counts(e->engine, built->starts, slices, depth));
  TRY(KEEP(e, built->columns, *depth * WARP));
  TRY(borrow_indices(e->engine, *depth * WARP, built->csr.nnz, &built->sources));
  return RUN_ENCODER(e, "fill_slices", *built, slices * WARP);
}

/* Turning a column-major X costs a pass over it, and Y is then written scattered. That is repaid if reading
 * X as it is touches more cache lines than about half the rows and columns. The scratch may take about the
 * matrix's size. */
static int turned_columns(const cuda_matrix *matrix, int64_t lines) {
  const int64_t size = (int64_t)weft_type_size(matrix->type);
  if (2 * lines <= matrix->rows + matrix->cols) return 0;
  int columns = STRIP_COLUMNS;
  while (columns * matrix->cols * size > (int64_t)TURNING_BYTES + 2 * matrix->nnz * size) columns /= 2;
  return columns < LEAST_TURNED_COLUMNS ? 0 : columns;
}

static weft_status encode(encoder *e) {
  TRY(encoder_mark_empty_rows(e));
  spmm_encoding built = {.csr = e->found->csr, .piece_length = piece_length(e->matrix)};
  slice_counts counts;
  value_store values;
  int64_t depth = 0;
  TRY(cut_rows(e, &built, &counts));
  TRY(fill_slices(e, &built, &depth));
  TRY(encoder_store_values(e, built.sources, depth * WARP, 1, 1, &values));
  e->matrix->partial_count = (int64_t)counts.partials * STRIP_COLUMNS;
  stored_slices stored = {.slices = {.pieces = built.pieces,
                                     .targets = built.targets,
                                     .lengths = built.lengths,
                                     .starts = built.starts,
                                     .columns = built.columns,
                                     .values = values.data,
                                     .long_rows = built.long_rows,
                                     .few = (int32_t)counts.few,
                                     .many = (int32_t)counts.many}};
  TRY(cuda_engine_read(e->engine, &counts, built.counts, sizeof counts));
  if (e->request->column_major) stored.turned_columns = turned_columns(e->matrix, (int64_t)counts.lines);
  e->matrix->sum_count = stored.turned_columns * e->matrix->cols;
  e->facts->gather = WEFT_GATHER_PLAIN;
  e->facts->groups = divide_up(built.pieces, WARP);
  encoder_describe(e, "slices of pieces of up to %d entries", built.piece_length);
  if (stored.turned_columns) encoder_describe(e, ", X turned to row-major");
  for (int i = 0; i < SPMM_KERNEL_COUNT; i++)
    TRY(encoder_add_launch(
        e, WITH_VIEW(stored, .module = &spmm_modules[e->matrix->type], .kernel = kernels[i].name)));
  return WEFT_OK;
}

/* The bits of the least team in which that kernel takes the strip's columns. */
static int team_bits(int which, const strip_view *strip, int64_t size) {
  const int64_t lane_columns =
      kernels[which].loads * (kernels[which].bytes ? kernels[which].bytes / size : 1);
  int bits = 0;
  while (lane_columns << bits < strip->columns) bits++;
  return bits;
}

static bool takes_vector_loads(const void *array, int64_t row_stride, int64_t column_stride, int64_t columns,
                               int64_t size) {
  return column_stride == 1 &&
         ((uintptr_t)array | (uintptr_t)(row_stride * size | columns * size)) % LOAD_BYTES == 0;
}

/* With two loads a lane fewer threads start and end, which counts where rows are short. */
static int choose_kernel(const cuda_matrix *matrix, const product_view *view, const strip_view *strip,
                         int64_t size) {
  if (!takes_vector_loads(view->x, strip->x_row_stride, strip->x_column_stride, strip->width, size) ||
      strip->across_warps)
    return SPMM_strided;
  return strip->width * size > (int64_t)LINE_LOADS * LOAD_BYTES &&
                 (double)matrix->nnz < SPMM_SHORT_ROW * (double)matrix->rows
             ? SPMM_two_vectors
             : SPMM_one_vector;
}

static weft_status turn(const multiply_call *call, product_view *view, strip_view *strip) {
  const cuda_matrix *matrix = call->matrix;
  const int each = LOAD_BYTES / (int)weft_type_size(matrix->type);
  strip->width = (int)divide_up(strip->columns, each) * each;
  void *turned = after_partials(matrix, view->partials);
  const turning work = {view->x, turned, matrix->cols, strip->x_column_stride, strip->columns, strip->width};
  view->x = turned;
  strip->x_row_stride = strip->width;
  strip->x_column_stride = 1;
  strip->across_warps = false;
  return LAUNCH(&call->kernels[SPMM_turn], work, .stream = call->engine->stream,
                .blocks = divide_up(matrix->cols, TURNED_ROWS), .threads = JOIN_THREADS, .start_early = true);
}

static weft_status launch(const kernel *target, product_view view, const spmm_view *slices, strip_view strip,
                          launch_shape shape) {
  call_stack stack;
  stack.size = 0;
  shape.start_early = true;
  CALL_STACK_PUSH(&stack, view);
  CALL_STACK_PUSH(&stack, *slices);
  CALL_STACK_PUSH(&stack, strip);
  return call_stack_launch(&stack, target, &shape);
}

static weft_status multiply_strip(const multiply_call *call, product_view view, strip_view strip) {
  const cuda_matrix *matrix = call->matrix;
  const spmm_view *a = &stored_in(matrix)->slices;
  const int64_t size = (int64_t)weft_type_size(matrix->type);
  if (stored_in(matrix)->turned_columns && view.x) TRY(turn(call, &view, &strip));
  strip.vector_stores =
      takes_vector_loads(view.y, strip.y_row_stride, strip.y_column_stride, strip.columns, size);
  const int which = choose_kernel(matrix, &view, &strip, size);
  strip.team_bits = team_bits(which, &strip, size);
  const int64_t threads = divide_up(a->pieces, WARP) * WARP << strip.team_bits;
  TRY(launch(&call->kernels[which], view, a, strip,
             (launch_shape){.stream = call->engine->stream,
                            .blocks = divide_up(threads, SPMM_THREADS),
                            .threads = SPMM_THREADS}));
  strip.team_bits = team_bits(SPMM_join, &strip, size);
  return launch(&call->kernels[SPMM_join], view, a, strip,
                (launch_shape){.stream = call->engine->stream,
                               .blocks = a->many + divide_up(a->few, JOIN_THREADS >> strip.team_bits),
                               .threads = JOIN_THREADS});
}

static void *from_column(const void *array, int64_t column, int64_t apart, weft_type type) {
  return array ? (char *)array + (size_t)(column * apart) * weft_type_size(type) : NULL;
}

static weft_status multiply(const multiply_call *call) {
  const cuda_matrix *matrix = call->matrix;
  const product *work = call->work;
  const product_view *view = &call->view;
  const bool by_columns = work->column_major;
  strip_view strip = {.x_row_stride = by_columns ? 1 : work->ldx,
                      .x_column_stride = by_columns ? work->ldx : 1,
                      .y_row_stride = by_columns ? 1 : work->ldy,
                      .y_column_stride = by_columns ? work->ldy : 1,
                      .across_warps = by_columns};
  const int most = stored_in(matrix)->turned_columns ? stored_in(matrix)->turned_columns : STRIP_COLUMNS;
  for (int64_t first = 0; first < work->columns; first += most) {
    product_view part = *view;
    part.x = from_column(view->x, first, strip.x_column_stride, matrix->type);
    part.y = from_column(view->y, first, strip.y_column_stride, matrix->type);
    part.y_in = from_column(view->y_in, first, strip.y_column_stride, matrix->type);
    strip.width = strip.columns = (int)(work->columns - first < most ? work->columns - first : most);
    TRY(multiply_strip(call, part, strip));
  }
  return WEFT_OK;
}

const cuda_layout spmm_row = {.reason = "it is for several columns", .encode = encode, .multiply = multiply};
