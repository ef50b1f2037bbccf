/* The layout for SpMM. kernels/layouts/spmm.h draws it. */
#include "cuda/layouts/spmm_multiply.h"
#include "cuda/layouts/turn.h"
#include "modules/spmm_encode.h"

#define RUN_ENCODER(e, name, view, threads) RUN_THREADS((e)->engine, &spmm_encode_module, name, view, threads)

static int piece_length(const cuda_matrix *matrix) {
  const double entries_each = (double)matrix->nnz / matrix->gpu->limits.multiprocessors;
  return (int)(entries_each < SHORT_PIECE_ENTRIES      ? SHORT_PIECE
               : entries_each < MIDDLING_PIECE_ENTRIES ? MIDDLING_PIECE
                                                       : LONG_PIECE);
}

static unsigned long long least_followers(const cuda_matrix *matrix) {
  const double nnz = (double)matrix->nnz;
  return (unsigned long long)(nnz < STACKED_ENTRIES * matrix->gpu->limits.multiprocessors
                                  ? nnz
                                  : STACKED_SHARE * nnz) +
         1;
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

static weft_status sort_pieces(encoder *e, spmm_encoding *built, const slice_counts *counts) {
  TRY(KEEP(e, built->targets, built->pieces));
  TRY(KEEP(e, built->lengths, built->pieces));
  if (counts->followers >= built->least_followers) TRY(KEEP(e, built->heights, built->pieces));
  TRY(BORROW(e->engine, built->piece_rows, built->pieces));
  TRY(borrow_indices(e->engine, built->pieces, built->csr.nnz, &built->firsts));
  return RUN(e->engine, &spmm_encode_module, "sort_pieces", *built,
             .blocks = divide_up(built->pieces, WINDOW_PIECES), .threads = WINDOW_PIECES);
}

static weft_status fill_slices(encoder *e, spmm_encoding *built, int64_t *value_slots) {
  const int64_t slices = divide_up(built->pieces, SLICE_PIECES);
  TRY(KEEP(e, built->starts, slices + 1));
  if (built->heights) TRY(KEEP(e, built->value_starts, slices + 1));
  TRY(RUN_ENCODER(e, "measure_slices", *built, built->pieces));
  TRY(scan_counts(e->engine, built->starts, slices, value_slots));
  TRY(KEEP(e, built->columns, *value_slots));
  if (built->heights) TRY(scan_counts(e->engine, built->value_starts, slices, value_slots));
  TRY(borrow_indices(e->engine, *value_slots, built->csr.nnz, &built->sources));
  return RUN_ENCODER(e, "fill_slices", *built, built->pieces);
}

/* Turning a column-major X costs a pass over it, and Y is then written scattered. That is repaid if reading
 * X as it is touches more cache lines than about half the rows and columns. */
static int turned_columns(const cuda_matrix *matrix, int64_t lines) {
  if (2 * lines <= matrix->rows + matrix->cols) return 0;
  int columns = TILE_COLUMNS;
  while (columns > turned_columns_allowed(matrix->cols, matrix->nnz, matrix->type)) columns /= 2;
  return columns < LEAST_TURNED_COLUMNS ? 0 : columns;
}

static weft_status add_launch(encoder *e, const spmm_encoding *built, const slice_counts *counts,
                              const void *values, stored_slices stored) {
  cuda_matrix *matrix = e->matrix;
  stored.slices = (spmm_view){.pieces = built->pieces,
                              .targets = built->targets,
                              .lengths = built->lengths,
                              .starts = built->starts,
                              .columns = built->columns,
                              .values = values,
                              .heights = built->heights,
                              .value_starts = built->value_starts,
                              .few = (int32_t)counts->few,
                              .many = (int32_t)counts->many,
                              .long_rows = built->long_rows,
                              .owners = built->owners};
  if (e->request->operand == OPERAND_COLUMNS)
    stored.turned_columns = turned_columns(matrix, (int64_t)counts->lines);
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
  encoder_describe(e, "slices of pieces of up to %d entries", built->piece_length);
  if (built->heights) encoder_describe(e, ", like rows stacked");
  if (stored.turned_columns) encoder_describe(e, TURNED_WORDS);
  launch_recipe launch = WITH_VIEW(stored, .decoding = decoding);
  launch.decoding.view_bytes = sizeof stored.slices;
  return encoder_add_launch(e, launch);
}

static weft_status encode(encoder *e) {
  TRY(encoder_mark_empty_rows(e));
  spmm_encoding built = {.csr = e->found->csr,
                         .piece_length = piece_length(e->matrix),
                         .longest_stacked = (int)LONGEST_STACKED_ROW,
                         .least_followers = least_followers(e->matrix)};
  slice_counts counts;
  value_store values;
  int64_t slots = 0;
  TRY(cut_rows(e, &built, &counts));
  const stored_slices stored = {.partials = (int64_t)counts.partials,
                                .piece_length = built.piece_length,
                                .lasting_blocks = e->matrix->block_count,
                                .lasting_bytes = e->matrix->bytes};
  TRY(sort_pieces(e, &built, &counts));
  TRY(fill_slices(e, &built, &slots));
  TRY(encoder_store_values(e, built.sources, slots, 1, 1, &values));
  TRY(read_counts(e, &built, &counts));
  return add_launch(e, &built, &counts, values.data, stored);
}

const cuda_layout spmm_row = {.encode = encode, .columns = &spmm_multiply};
