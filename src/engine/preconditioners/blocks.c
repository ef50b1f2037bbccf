#include <weft/solver.h>

#include "sweeps/define.h"

#include "preconditioners/blocks.h"

typedef struct {
  sweep_frame frame;
  block_inverse b;
  block_step step;
  csr_matrix a;
  block_limits limits;
  unsigned long long *first_singular;
} arguments;

/* A GPU's thread takes several rows, far apart, so that their loads are in flight together. */
enum { ROWS_AT_ONCE = 4 };

#ifdef PRECISION
SWEEP_FUNCTION number64 entry(const block_inverse *b, int64_t row, int j) {
  return element(b->entries, j * b->rows + row);
}

SWEEP_FUNCTION void set_entry(const block_inverse *b, int64_t row, int j, number64 value) {
  set_element(b->entries, j * b->rows + row, value);
}

SWEEP_FUNCTION void gather(const arguments *v, int64_t row) {
  const int64_t first = row - row % v->b.size;
  for (int j = 0; j < v->b.size; j++) set_entry(&v->b, row, j, number_of(0, 0));
  for (int64_t k = first_from(&v->a, row, first), end = row_start(&v->a, row + 1);
       k < end && column_at(&v->a, k) < first + v->b.size; k++)
    set_entry(&v->b, row, (int)(column_at(&v->a, k) - first), element(v->a.values, k));
  if (v->limits.dominance == 0) return;
  const double diagonal = entry(&v->b, row, 0).re;
  double others = 0, sizes = 0;
  EACH_ENTRY (k, &v->a, row) {
    const double value = column_at(&v->a, k) == row ? 0 : element(v->a.values, k).re;
    others += value;
    sizes += fabs(value);
  }
  const double least = copysign(v->limits.dominance * sizes, diagonal - others);
  if (diagonal / least < 1) set_entry(&v->b, row, 0, number_of(least, 0));
}

SWEEP_FUNCTION void swap_entries(const block_inverse *b, int64_t row, int j, int64_t other_row, int other_j) {
  const number64 held = entry(b, row, j);
  set_entry(b, row, j, entry(b, other_row, other_j));
  set_entry(b, other_row, other_j, held);
}

SWEEP_FUNCTION void leave_out(const arguments *v, int64_t first, int p) {
  for (int j = 0; j < v->b.size; j++) {
    set_entry(&v->b, first + p, j, number_of(0, 0));
    set_entry(&v->b, first + j, p, number_of(0, 0));
  }
  EACH_ENTRY (k, &v->a, first + p)
    if (v->first_singular && magnitude(element(v->a.values, k)) != 0)
      keep_least(v->first_singular, (unsigned long long)first + (unsigned long long)p);
}

SWEEP_FUNCTION void eliminate(const block_inverse *b, int64_t first, int p) {
  const number64 inverse = quotient(number_of(1, 0), entry(b, first + p, p));
  set_entry(b, first + p, p, number_of(1, 0));
  for (int j = 0; j < b->size; j++) set_entry(b, first + p, j, times(entry(b, first + p, j), inverse));
  for (int64_t row = first; row < first + b->size; row++) {
    if (row == first + p) continue;
    const number64 factor = negated(entry(b, row, p));
    set_entry(b, row, p, number_of(0, 0));
    for (int j = 0; j < b->size; j++)
      set_entry(b, row, j, plus(entry(b, row, j), times(factor, entry(b, first + p, j))));
  }
}

/* Gauss-Jordan in place. The rows that pivoting swaps come back as swapped columns. */
SWEEP_FUNCTION void invert(const arguments *v, int64_t node) {
  const block_inverse *b = &v->b;
  const int64_t first = node * b->size;
  int swapped[WEFT_MAX_BLOCK_SIZE] = {0};
  for (int p = 0; p < b->size; p++) {
    int best = swapped[p] = p;
    for (int i = p + 1; i < b->size; i++)
      if (magnitude(entry(b, first + i, p)) > magnitude(entry(b, first + best, p))) best = i;
    if (magnitude(entry(b, first + best, p)) <= (v->limits.floors ? v->limits.floors[first + p] : 0)) {
      leave_out(v, first, p);
      continue;
    }
    swapped[p] = best;
    for (int j = 0; best != p && j < b->size; j++) swap_entries(b, first + p, j, first + best, j);
    eliminate(b, first, p);
  }
  for (int p = WEFT_MAX_BLOCK_SIZE - 1; p >= 0; p--)
    for (int i = 0; p < b->size && swapped[p] != p && i < b->size; i++)
      swap_entries(b, first + i, p, first + i, swapped[p]);
}

SWEEP_FUNCTION real part_of_r(const block_step *step, int64_t part) {
  return step->wide_r ? (real)step->wide_r[part] : ((const real *)step->r)[part];
}

SWEEP_FUNCTION void add_term(const arguments *v, int64_t row, int64_t first, int j, real *sum) {
  const real *b = (const real *)v->b.entries + (j * v->b.rows + row) * PARTS;
  const real re = part_of_r(&v->step, (first + j) * PARTS),
             im = part_of_r(&v->step, (first + j) * PARTS + IMAGINARY);
  sum[0] += IS_COMPLEX ? b[0] * re - b[IMAGINARY] * im : b[0] * re;
  if (IS_COMPLEX) sum[IMAGINARY] += b[0] * im + b[IMAGINARY] * re;
}

/* Past the last row a thread works on its first again, and stores nothing. */
SWEEP_FUNCTION void apply_sized(const arguments *v, int64_t item, int size) {
  const block_step *step = &v->step;
  real sums[ROWS_AT_ONCE][PARTS] = {{0}}, before[ROWS_AT_ONCE][PARTS] = {{0}};
  int32_t rows[ROWS_AT_ONCE];
  double most = 0;
  for (int u = 0; u < ROWS_AT_ONCE; u++) {
    rows[u] = (int32_t)(item + u * v->frame.length < v->b.rows ? item + u * v->frame.length : item);
    for (int part = 0; step->adds && part < PARTS; part++)
      before[u][part] = ((const real *)step->x)[(int64_t)rows[u] * PARTS + part];
  }
  NOT_UNROLLED for (int j = 0; j < size; j++) for (int u = 0; u < ROWS_AT_ONCE; u++)
      add_term(v, rows[u], rows[u] - rows[u] % size, j, sums[u]);
  for (int u = 0; u < ROWS_AT_ONCE; u++)
    for (int part = 0; part < PARTS && (!u || rows[u] != item); part++) {
      const int64_t at = (int64_t)rows[u] * PARTS + part;
      const real result = before[u][part] + (real)step->weight * sums[u][part];
      if (step->wide_r) ((real *)step->narrowed)[at] = part_of_r(step, at);
      if (step->wide_x)
        step->wide_x[at] = result;
      else
        ((real *)step->x)[at] = result;
      if (step->most && !(fabs((double)result) <= most)) most = fabs((double)result);
    }
  if (step->most) keep_most(step->most, bits_of_double(most));
}

SWEEP_FUNCTION void apply_scalars(const arguments *v, int64_t item) { apply_sized(v, item, 1); }
SWEEP_FUNCTION void apply_blocks(const arguments *v, int64_t item) { apply_sized(v, item, v->b.size); }

SWEEP_FUNCTION void make_noise(const arguments *v, int64_t row) {
  set_element(v->step.x, row, number_of(noise_at(2 * row), noise_at(2 * row + 1)));
}
#endif

ROW_SWEEP(blocks, blocks_gather, gather)
ROW_SWEEP(blocks, blocks_eliminate, invert)
ROW_SWEEP(blocks, blocks_of_one, apply_scalars)
ROW_SWEEP(blocks, blocks_of_several, apply_blocks)
ROW_SWEEP(blocks, blocks_noise, make_noise)

#ifndef PRECISION
#include "base/arena.h"

static weft_status invert_in(arena *scratch, arguments v, int64_t *singular_row) {
  weft_engine *engine = scratch->engine;
  if (singular_row) TRY(TAKE_FILLED(scratch, v.first_singular, 1, 0xff));
  TRY(sweep_rows(engine, &blocks_gather, v.b.type, v.b.rows, &v.frame));
  TRY(sweep_rows(engine, &blocks_eliminate, v.b.type, v.b.rows / v.b.size, &v.frame));
  return singular_row ? engine_transfer(engine, singular_row, v.first_singular, sizeof *singular_row)
                      : WEFT_OK;
}

weft_status blocks_invert(weft_engine *engine, const csr_matrix *a, block_limits limits,
                          const block_inverse *b, int64_t *singular_row) {
  arena scratch;
  TRY(arena_open(engine, &scratch));
  return arena_close(&scratch,
                     invert_in(&scratch, (arguments){.b = *b, .a = *a, .limits = limits}, singular_row));
}

weft_status blocks_apply(weft_engine *engine, const block_inverse *b, block_step step) {
  arguments v = {.b = *b, .step = step};
  return sweep_rows(engine, b->size == 1 ? &blocks_of_one : &blocks_of_several, b->type,
                    (b->rows + ROWS_AT_ONCE - 1) / ROWS_AT_ONCE, &v.frame);
}

weft_status fill_with_noise(weft_engine *engine, weft_type type, int64_t rows, void *x) {
  arguments v = {.step.x = x};
  return sweep_rows(engine, &blocks_noise, type, rows, &v.frame);
}
#endif
