/* The layout for SpMM. kernels/layouts/spmm.h draws it. */
#include <math.h>

#include "cuda/layouts/spmm_multiply.h"
#include "modules/spmm_encode.h"

#define RUN_ENCODER(e, name, view, threads) RUN_THREADS((e)->engine, &spmm_encode_module, name, view, threads)

static int piece_length(const cuda_matrix *matrix) {
  const double entries_each = (double)matrix->nnz / matrix->gpu->limits.multiprocessors;
  return (int)(entries_each < SHORT_PIECE_ENTRIES      ? SHORT_PIECE
               : entries_each < MIDDLING_PIECE_ENTRIES ? MIDDLING_PIECE
               : entries_each < LONG_PIECE_ENTRIES     ? LONG_PIECE
                                                       : LONGEST_PIECE);
}

static weft_status read_counts(encoder *e, const spmm_encoding *built, slice_counts *counts) {
  return cuda_engine_read(e->engine, counts, built->counts, sizeof *counts);
}

static weft_status cut_rows(encoder *e, spmm_encoding *built, slice_counts *counts) {
  const int64_t rows = built->csr.rows;
  TRY(BORROW(e->engine, built->row_heights, rows));
  TRY(BORROW(e->engine, built->row_pieces, rows + 1));
  TRY(BORROW(e->engine, built->first_partials, rows));
  TRY(BORROW(e->engine, built->counts, 1));
  TRY(cuda_engine_fill(e->engine, built->counts, 0, sizeof *counts));
  TRY(RUN_ENCODER(e, "stack_rows", *built, rows));
  TRY(RUN_ENCODER(e, "count_pieces", *built, rows));
  TRY(scan_counts(e->engine, built->row_pieces, rows, NULL));
  TRY(read_counts(e, built, counts));
  built->pieces = (int64_t)counts->pieces;
  built->long_count = (int32_t)(counts->few + counts->many);
  if (!built->long_count) return WEFT_OK;
  TRY(KEEP(e, built->long_rows, built->long_count));
  TRY(KEEP(e, built->owners, counts->partials));
  return RUN_ENCODER(e, "list_long_rows", *built, rows);
}

static weft_status sort_pieces(encoder *e, spmm_encoding *built, slice_counts *counts) {
  TRY(KEEP(e, built->targets, built->pieces));
  TRY(KEEP(e, built->lengths, built->pieces));
  if (counts->followers >= built->least_followers) TRY(KEEP(e, built->heights, built->pieces));
  TRY(BORROW(e->engine, built->piece_rows, built->pieces));
  TRY(borrow_indices(e->engine, built->pieces, built->csr.nnz, &built->firsts));
  TRY(RUN(e->engine, &spmm_encode_module, "sort_pieces", *built,
          .blocks = divide_up(built->pieces, WINDOW_PIECES), .threads = WINDOW_PIECES));
  TRY(RUN_ENCODER(e, "measure_slices", *built, built->pieces));
  return read_counts(e, built, counts);
}

/* The widest slices whose padding keeps the matrix within its bound, or else those that take least. */
static int slice_bits(const encoder *e, const spmm_encoding *built, const slice_counts *counts) {
  const cuda_matrix *matrix = e->matrix;
  const double index = sizeof(int32_t), value = (double)weft_type_size(matrix->type),
               start = built->heights ? 2.0 * sizeof(int64_t) : sizeof(int64_t);
  const double allowed =
      BYTES_ALLOWED * ((double)matrix->nnz * (index + value) + (double)matrix->rows * index) + BYTES_SLACK -
      (double)matrix->bytes;
  double least = INFINITY;
  int best = WIDEST_SLICE_BITS;
  for (int bits = WIDEST_SLICE_BITS; bits >= NARROWEST_SLICE_BITS && least > allowed; bits--) {
    const double bytes = (double)counts->slots[bits].columns * index +
                         (double)counts->slots[bits].values * value + (double)(built->pieces >> bits) * start;
    if (bytes >= least) continue;
    least = bytes;
    best = bits;
  }
  return best;
}

static weft_status fill_slices(encoder *e, spmm_encoding *built, slot_counts slots) {
  const int64_t slices = divide_up(built->pieces, 1 << built->slice_bits);
  TRY(KEEP(e, built->starts, slices + 1));
  if (built->heights) TRY(KEEP(e, built->value_starts, slices + 1));
  TRY(RUN_ENCODER(e, "measure_slices", *built, built->pieces));
  TRY(scan_counts(e->engine, built->starts, slices, NULL));
  if (built->heights) TRY(scan_counts(e->engine, built->value_starts, slices, NULL));
  TRY(KEEP(e, built->columns, slots.columns));
  TRY(borrow_indices(e->engine, (int64_t)slots.values, built->csr.nnz, &built->sources));
  return RUN_ENCODER(e, "fill_slices", *built, built->pieces);
}

/* Turning a column-major X costs a pass over it, and Y is then written scattered. That is repaid if reading
 * X as it is touches more cache lines than about half the rows and columns. The scratch may take about the
 * matrix's size. */
static int turned_columns(const cuda_matrix *matrix, int64_t lines) {
  const int64_t size = (int64_t)weft_type_size(matrix->type);
  if (2 * lines <= matrix->rows + matrix->cols) return 0;
  int columns = TILE_COLUMNS;
  while (columns * matrix->cols * size > (int64_t)SPMM_SCRATCH_BYTES + 2 * matrix->nnz * size) columns /= 2;
  return columns < LEAST_TURNED_COLUMNS ? 0 : columns;
}

static weft_status add_launch(encoder *e, const spmm_encoding *built, const slice_counts *counts,
                              const void *values) {
  cuda_matrix *matrix = e->matrix;
  const stored_slices stored = {
      .slices = {.pieces = built->pieces,
                 .targets = built->targets,
                 .lengths = built->lengths,
                 .starts = built->starts,
                 .columns = built->columns,
                 .values = values,
                 .slice_bits = built->slice_bits,
                 .heights = built->heights,
                 .value_starts = built->value_starts,
                 .few = (int32_t)counts->few,
                 .many = (int32_t)counts->many,
                 .long_rows = built->long_rows,
                 .owners = built->owners},
      .partials = (int64_t)counts->partials,
      .turned_columns = e->request->column_major ? turned_columns(matrix, (int64_t)counts->lines) : 0,
      .scattered = (double)counts->lines > SPMM_SCATTERED_LINES * (double)matrix->nnz};
  const decoding_recipe decoding = {.module = &spmm_encode_module,
                                    .kernel = "decode_spmm",
                                    .counter = "count_spmm_rows",
                                    .counted = matrix->rows,
                                    .places = matrix->nnz,
                                    .threads = built->pieces,
                                    .values = values,
                                    .by_rows = true};
  matrix->keeps_order = true;
  e->facts->gather = WEFT_GATHER_PLAIN;
  e->facts->groups = divide_up(built->pieces, WARP);
  encoder_describe(e, "slices of %d pieces of up to %d entries", 1 << built->slice_bits, built->piece_length);
  if (built->heights) encoder_describe(e, ", like rows stacked");
  if (stored.turned_columns) encoder_describe(e, ", X turned to row-major");
  launch_recipe launch = WITH_VIEW(stored, .decoding = decoding);
  launch.decoding.view_bytes = sizeof stored.slices;
  return encoder_add_launch(e, launch);
}

static weft_status encode(encoder *e) {
  TRY(encoder_mark_empty_rows(e));
  spmm_encoding built = {.csr = e->found->csr,
                         .piece_length = piece_length(e->matrix),
                         .longest_stacked = (int)LONGEST_STACKED_ROW,
                         .least_followers = (unsigned long long)(STACKED_SHARE * (double)e->matrix->nnz) + 1};
  slice_counts counts;
  value_store values;
  TRY(cut_rows(e, &built, &counts));
  TRY(sort_pieces(e, &built, &counts));
  built.slice_bits = slice_bits(e, &built, &counts);
  const slot_counts slots = counts.slots[built.slice_bits];
  TRY(fill_slices(e, &built, slots));
  TRY(encoder_store_values(e, built.sources, (int64_t)slots.values, 1, 1, &values));
  TRY(read_counts(e, &built, &counts));
  return add_launch(e, &built, &counts, values.data);
}

const cuda_layout spmm_row = {.reason = "it is for several columns",
                              .encode = encode,
                              .multiply = spmm_multiply,
                              .load = spmm_load,
                              .scratch_bytes = spmm_scratch_bytes};
