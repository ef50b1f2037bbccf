#include "cuda/layouts/spmm_multiply.h"

#include "base/integers.h"
#include "cuda/layouts/turn.h"
#include "cuda/layouts/wide.h"
#include "kernels/csr/survey.h"
#include "modules/spmm.h"

enum { LOAD_BYTES = 16 };

#define NAME_KERNEL(name, bytes, loads, height, in_csr) SPMM_##name,
enum { SPMM_KERNELS(NAME_KERNEL, 0) SPMM_join, SPMM_turn, SPMM_KERNEL_COUNT };
_Static_assert((int)SPMM_KERNEL_COUNT <= (int)MOST_KERNELS, "a binding has room for the kernels");

static weft_status load(weft_type vectors, kernel *loaded) {
#define QUOTE_KERNEL(name, bytes, loads, height, in_csr) "spmm_" #name,
  static const char *const names[] = {SPMM_KERNELS(QUOTE_KERNEL, 0) "join_pieces"};
  for (int i = 0; i < SPMM_turn; i++) TRY(kernel_load(&spmm_modules[vectors], names[i], &loaded[i]));
  return turn_load(vectors, &loaded[SPMM_turn]);
}

static int64_t lane_columns(int which, int64_t size) {
#define COUNT_COLUMNS(name, bytes, loads, height, in_csr) (loads) * ((bytes) ? (bytes) / size : 1),
  return (const int64_t[]){SPMM_KERNELS(COUNT_COLUMNS, size)}[which];
}

static bool takes_vectors(int which) {
#define HAS_BYTES(name, bytes, loads, height, in_csr) bytes,
  return (const bool[]){SPMM_KERNELS(HAS_BYTES, 0)}[which];
}

static int64_t element_bytes(const cuda_matrix *matrix, const product *work) {
  return (int64_t)weft_type_size(vector_type_of(work, matrix->type));
}

/* A strip's row of X fills a cache line at least. */
static int64_t narrow_strip(int64_t size) {
  return size * TILE_COLUMNS < LINE_BYTES ? LINE_BYTES / size : TILE_COLUMNS;
}

static int64_t partial_bytes_a_column(const cuda_matrix *matrix) {
  return slices_of(matrix)->partials * (int64_t)weft_type_size(matrix->type);
}

static int64_t scratch_bytes_a_column(const cuda_matrix *matrix, int64_t size) {
  return partial_bytes_a_column(matrix) + (slices_of(matrix)->turned_columns ? matrix->cols * size : 0);
}

/* One launch takes all the columns, unless their scratch would be large. Each then has plenty to do. */
static int64_t columns_a_launch(const cuda_matrix *matrix, const product *work) {
  const int64_t size = element_bytes(matrix, work), each = scratch_bytes_a_column(matrix, size),
                wide = 2 * narrow_strip(size), turned = slices_of(matrix)->turned_columns;
  const int64_t fit =
      smaller(MOST_BLOCKS_Y * (int64_t)TILE_COLUMNS, each ? (int64_t)SPMM_SCRATCH_BYTES / each : INT64_MAX);
  if (work->columns <= fit) return work->columns;
  if (fit >= wide) return fit / wide * wide;
  if (turned) return smaller(work->columns, turned);
  return 2 * work->columns < 3 * narrow_strip(size) ? work->columns : narrow_strip(size);
}

static scratch_size scratch_for(const cuda_matrix *matrix, const product *work) {
  const int64_t size = element_bytes(matrix, work);
  return (scratch_size){.bytes = (size_t)(scratch_bytes_a_column(matrix, size) *
                                          round_up(columns_a_launch(matrix, work), LOAD_BYTES / size))};
}

static bool takes_vector_loads(const void *array, int64_t row_stride, int64_t column_stride, int64_t columns,
                               int64_t size) {
  return column_stride == 1 &&
         ((uintptr_t)array | (uintptr_t)(row_stride * size | columns * size)) % LOAD_BYTES == 0;
}

/* A multiply that is nearly all latency is spread over more lanes. */
static bool is_brief(const cuda_matrix *matrix, int64_t columns) {
  return (double)(matrix->nnz * columns) < BRIEF_PRODUCTS * matrix->gpu->limits.multiprocessors;
}

/* With two loads a lane fewer threads start and end, which counts where rows are short. */
static int choose_kernel(const multiply_call *call, const void *x, const strips_view *strips, int64_t size) {
  const cuda_matrix *matrix = call->matrix;
  const bool pairs = strips->columns <= 2 || is_brief(matrix, strips->columns);
  const bool vectors =
      !strips->across_warps &&
      takes_vector_loads(x, strips->x_row_stride, strips->x_column_stride, strips->width, size);
  if (call->plain) return vectors ? SPMM_csr_vector : pairs ? SPMM_csr_pair : SPMM_csr_strided;
  if (slices_of(matrix)->slices.heights) return vectors ? SPMM_stacked_vectors : SPMM_stacked_strided;
  if (!vectors) return pairs ? SPMM_strided_pair : SPMM_strided;
  return strips->width * size > LINE_BYTES && (double)matrix->nnz < SPMM_SHORT_ROW * (double)matrix->rows
             ? SPMM_two_vectors
             : SPMM_one_vector;
}

/* The lanes of a team. Strips are of one width, in whole sectors, and up to half as wide again as is best. */
static int team_for(int which, int64_t columns, int64_t size) {
  const int64_t best = narrow_strip(size), count = (columns + best / 2 - 1) / best;
  const int64_t strip = count > 1 ? round_up(divide_up(columns, count), SECTOR_BYTES / size) : columns;
  return (int)divide_up(strip, lane_columns(which, size));
}

static bool repays_turning(const cuda_matrix *matrix, int columns) {
  return slices_of(matrix)->turned_columns &&
         (columns > BRIEF_UNTURNED_COLUMNS || !is_brief(matrix, columns));
}

static weft_status turn(const multiply_call *call, int64_t size, product_view *view, strips_view *strips) {
  const cuda_matrix *matrix = call->matrix;
  strips->width = (int)round_up(strips->columns, LOAD_BYTES / size);
  void *turned = (char *)view->partials + partial_bytes_a_column(matrix) * strips->width;
  const turning work = {view->x,       turned,       matrix->cols, strips->columns, strips->x_column_stride,
                        strips->width, strips->width};
  view->x = turned;
  strips->x_row_stride = strips->width;
  strips->x_column_stride = 1;
  strips->across_warps = false;
  return turn_block(call->engine, &call->kernels[SPMM_turn], work);
}

static int64_t pieces_of(const multiply_call *call) {
  const stored_slices *stored = slices_of(call->matrix);
  return call->plain ? stored->partials + call->matrix->rows : stored->slices.pieces;
}

static weft_status launch(const multiply_call *call, int which, product_view view, strips_view strips,
                          launch_shape shape) {
  const stored_slices *stored = slices_of(call->matrix);
  spmm_view a = stored->slices;
  pieces_in_csr in_csr = {.partials = (int32_t)stored->partials, .piece_length = stored->piece_length};
  if (call->plain) {
    const csr_matrix *csr = &plain_of(call->plain)->csr;
    a.pieces = pieces_of(call);
    a.columns = csr->columns.data;
    a.values = csr->values;
    in_csr.offsets = csr->offsets;
  }
  call_stack stack;
  stack.size = 0;
  shape.stream = call->engine->stream;
  shape.start_early = true;
  CALL_STACK_PUSH(&stack, view);
  CALL_STACK_PUSH(&stack, a);
  CALL_STACK_PUSH(&stack, strips);
  if (which != SPMM_join) CALL_STACK_PUSH(&stack, in_csr);
  return call_stack_launch(&stack, &call->kernels[which], &shape);
}

/* The team decides the order of a sum, and so follows the call's columns, and not those of this launch. */
static weft_status join(const multiply_call *call, product_view view, strips_view strips) {
  const stored_slices *stored = slices_of(call->matrix);
  const int64_t most = stored->turned_columns ? stored->turned_columns : TILE_COLUMNS;
  for (strips.team = 1; strips.team < smaller(call->work->columns, most);) strips.team *= 2;
  return launch(call, SPMM_join, view, strips,
                (launch_shape){.blocks = stored->slices.many +
                                         divide_up(stored->slices.few, JOIN_THREADS / strips.team),
                               .blocks_y = (int)divide_up(strips.columns, strips.team),
                               .threads = JOIN_THREADS});
}

static weft_status multiply_strips(const multiply_call *call, product_view view, strips_view strips) {
  const cuda_matrix *matrix = call->matrix;
  const int64_t size = element_bytes(matrix, call->work);
  if (view.x && repays_turning(matrix, strips.columns)) TRY(turn(call, size, &view, &strips));
  strips.vector_stores =
      takes_vector_loads(view.y, strips.y_row_stride, strips.y_column_stride, strips.columns, size);
  const int which = choose_kernel(call, view.x, &strips, size);
  strips.team = team_for(which, strips.columns, size);
  strips.x_row_bytes = (uint64_t)(strips.x_row_stride * size);
  strips.x_load_bytes =
      (uint64_t)strips.team * (uint64_t)(takes_vectors(which) ? LOAD_BYTES : strips.x_column_stride * size);
  strips.team_inverse = (uint64_t)INT64_MAX / (uint64_t)strips.team + 1;
  TRY(launch(
      call, which, view, strips,
      (launch_shape){.blocks = divide_up(round_up(pieces_of(call), WARP) * strips.team, SPMM_THREADS),
                     .blocks_y = (int)divide_up(strips.columns, strips.team * lane_columns(which, size)),
                     .threads = SPMM_THREADS}));
  return join(call, view, strips);
}

static void *from_byte(const void *array, int64_t first) { return array ? (char *)array + first : NULL; }

static weft_status multiply(const multiply_call *call) {
  const product *work = call->work;
  const product_view *view = &call->view;
  const bool by_columns = work->column_major;
  const int64_t size = element_bytes(call->matrix, work), most = columns_a_launch(call->matrix, work);
  strips_view strips = {.x_row_stride = by_columns ? 1 : work->ldx,
                        .x_column_stride = by_columns ? work->ldx : 1,
                        .y_row_stride = by_columns ? 1 : work->ldy,
                        .y_column_stride = by_columns ? work->ldy : 1,
                        .across_warps = by_columns};
  for (int64_t first = 0; first < work->columns; first += most) {
    product_view part = *view;
    part.x = from_byte(view->x, first * strips.x_column_stride * size);
    part.y = from_byte(view->y, first * strips.y_column_stride * size);
    part.y_in = from_byte(view->y_in, first * strips.y_column_stride * size);
    strips.width = strips.columns = (int)smaller(work->columns - first, most);
    TRY(multiply_strips(call, part, strips));
  }
  return WEFT_OK;
}

const columns_multiply spmm_multiply = {load, scratch_for, multiply};
