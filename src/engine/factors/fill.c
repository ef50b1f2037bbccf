/* An entry's level is 1 more than the least sum of the levels of an entry of L and one of U that meet in it.
 * With L_i and U_i for the entries up to level i, the pattern of level k is therefore that of the sum of
 * L_i U_j over i + j = k - 1. So no row waits for another. */
#define SWEEP_PRECISIONS DOUBLE_ONLY
#include "sweeps/define.h"

typedef struct {
  sweep_frame frame;
  csr_matrix a;
  const int32_t *positions;
  bool lower_only;
  int32_t *rows, *columns;
  csr_matrix upper;
  int64_t *counts;
} arguments;

#ifdef PRECISION
SWEEP_FUNCTION void list_entry(const arguments *v, int64_t to, int64_t row, int64_t column) {
  if (v->lower_only && column > row) column = row;
  const int32_t i = v->positions ? v->positions[row] : (int32_t)row;
  const int32_t j = v->positions ? v->positions[column] : (int32_t)column;
  const bool mirrored = v->lower_only && j > i;
  v->rows[to] = mirrored ? j : i;
  v->columns[to] = mirrored ? i : j;
}

/* The added diagonal goes where it keeps a sorted row sorted, which spares the sort. */
SWEEP_FUNCTION void list_row(const arguments *v, int64_t row) {
  int64_t to = row_start(&v->a, row) + row;
  bool has_diagonal = false;
  EACH_ENTRY (k, &v->a, row) {
    if (!has_diagonal && column_at(&v->a, k) >= row) {
      list_entry(v, to++, row, row);
      has_diagonal = true;
    }
    list_entry(v, to++, row, column_at(&v->a, k));
  }
  if (!has_diagonal) list_entry(v, to, row, row);
}

/* A row of a U has at least the entries of the longest row of U that it names. */
SWEEP_FUNCTION void count_least(const arguments *v, int64_t row) {
  int64_t longest = 0;
  EACH_ENTRY (k, &v->a, row) {
    const int32_t named = column_at(&v->a, k);
    const int64_t length = row_start(&v->upper, named + 1) - row_start(&v->upper, named);
    if (length > longest) longest = length;
  }
  v->counts[row] = longest;
}
#endif

ROW_SWEEP(fill, fill_list, list_row)
ROW_SWEEP(fill, fill_count_least, count_least)

#ifndef PRECISION
#include "factors/fill.h"

#include <inttypes.h>

#include "algebra/entrywise.h"
#include "algebra/product.h"
#include "factors/factors.h"
#include "factors/triangles.h"

enum { DEFAULT_MOST_FILL = 20 };

static weft_status without_fill(arena *scratch, const csr_matrix *a, const int32_t *positions, bool symmetric,
                                csr_matrix *pattern) {
  weft_engine *engine = scratch->engine;
  const int64_t listed = a->nnz + a->rows;
  arguments v = {.a = *a, .positions = positions, .lower_only = symmetric};
  csr_matrix no_terms = {0};
  TRY(TAKE(scratch, v.rows, listed));
  TRY(TAKE(scratch, v.columns, listed));
  TRY(sweep_rows(engine, &fill_list, WEFT_F64, a->rows, &v.frame));
  const input_matrix input = {
      .size = {a->rows, a->rows},
      .nnz = listed,
      .along = {{.data = v.rows, .type = WEFT_I32}, {.data = v.columns, .type = WEFT_I32}},
      .type = a->type,
      .symmetry = symmetric ? WEFT_SYMMETRY_SYMMETRIC : WEFT_SYMMETRY_GENERAL};
  TRY(sorted_csr(engine, input, WEFT_OP_NONE, false, pattern));
  return engine->device.table->csr.merge(engine->backend, pattern, &no_terms);
}

typedef struct {
  arena *scratch;
  int level;
  double most_fill;
  int64_t unfilled;
  csr_matrix lower[WEFT_MAX_FILL_LEVEL], upper[WEFT_MAX_FILL_LEVEL]; /* with their diagonals */
  csr_matrix term, sum;
} filling;

static weft_status check_fill(const filling *f, int64_t entries) {
  if ((double)entries <= f->most_fill * (double)f->unfilled) return WEFT_OK;
  return FAIL(WEFT_ERROR_UNSUPPORTED,
              "at level %d the factors have %" PRId64
              " entries or more, past the limit of %g times the matrix's %" PRId64,
              f->level, entries, f->most_fill, f->unfilled);
}

static weft_status allocate_within_limit(void *context, csr_matrix *c) {
  const filling *f = context;
  TRY(check_fill(f, c->nnz));
  return csr_allocate(f->scratch->engine, c);
}

/* Counting a product's entries can take time in proportion to them, so a bound comes first. */
static weft_status add_product(filling *f, const csr_matrix *lower, const csr_matrix *upper,
                               csr_matrix *pattern) {
  weft_engine *engine = f->scratch->engine;
  const csr_destination to = {allocate_within_limit, f};
  const number64 one = {1, 0};
  arguments v = {.a = *lower, .upper = *upper};
  int64_t least = 0;
  TRY(TAKE(f->scratch, v.counts, lower->rows + 1));
  TRY(sweep_rows(engine, &fill_count_least, WEFT_F64, lower->rows, &v.frame));
  TRY(engine_scan(engine, v.counts, lower->rows, &least));
  TRY(check_fill(f, least));
  if (!pattern->release) return csr_product_into(engine, lower, upper, &to, pattern);
  TRY(csr_product_into(engine, lower, upper, &to, &f->term));
  TRY(csr_sum(f->scratch, one, pattern, one, &f->term, &to, &f->sum));
  csr_drop(engine, &f->term);
  csr_drop(engine, pattern);
  *pattern = f->sum;
  f->sum = (csr_matrix){0};
  return WEFT_OK;
}

static weft_status raise_level(filling *f, csr_matrix *pattern) {
  const int last = f->level++;
  triangle t = {.a = *pattern};
  TRY(TAKE(f->scratch, t.splits, pattern->rows));
  for (int side = 0; side < 2; side++) {
    t.upper = side;
    TRY(triangle_split(f->scratch->engine, &t));
    TRY(triangle_extract(f->scratch, &t, side ? &f->upper[last] : &f->lower[last]));
  }
  csr_drop(f->scratch->engine, pattern);
  for (int i = 0; i <= last; i++) TRY(add_product(f, &f->lower[i], &f->upper[last - i], pattern));
  return WEFT_OK;
}

weft_status fill_pattern(arena *scratch, const csr_matrix *a, const int32_t *positions,
                         const weft_incomplete_options *options, csr_matrix *pattern) {
  TRY(without_fill(scratch, a, positions, options->kind == WEFT_INCOMPLETE_CHOLESKY, pattern));
  filling f = {.most_fill = options->most_fill > 0 ? options->most_fill : DEFAULT_MOST_FILL,
               .unfilled = pattern->nnz};
  weft_status status = WEFT_OK;
  arena of_level;
  f.scratch = &of_level;
  while (status == WEFT_OK && f.level < options->level) {
    status = arena_open(scratch->engine, &of_level);
    if (status == WEFT_OK) status = arena_close(&of_level, raise_level(&f, pattern));
  }
  csr_drop(scratch->engine, &f.term);
  csr_drop(scratch->engine, &f.sum);
  for (int i = 0; i < f.level; i++) {
    csr_drop(scratch->engine, &f.lower[i]);
    csr_drop(scratch->engine, &f.upper[i]);
  }
  return status;
}
#endif
