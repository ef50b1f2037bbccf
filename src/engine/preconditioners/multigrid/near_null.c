#define SWEEP_PRECISIONS DOUBLE_ONLY
#include <weft/solver.h>

#include "sweeps/define.h"

#include "preconditioners/multigrid/near_null.h"

typedef struct {
  sweep_frame frame;
  near_null fine, coarse;
  const void *given;
  bool given_is_single;
  unsigned long long *first_bad;
  aggregates groups;
  int size;
  int64_t nodes;
  int32_t *members, *starts; /* the nodes by aggregate, and where each aggregate's begin */
} arguments;

#ifdef PRECISION
/* A vector is taken to depend on the others if less than this share of it is left without them. */
#define DEPENDENT_SHARE 1e-10

SWEEP_FUNCTION void take_row(const arguments *v, int64_t row) {
  for (int c = 0; c < v->fine.count; c++) {
    const int64_t at = c * v->frame.length + row;
    double value = row % v->fine.count == c;
    if (v->given) value = v->given_is_single ? ((const float *)v->given)[at] : ((const double *)v->given)[at];
    if (!is_finite(value)) keep_least(v->first_bad, (unsigned long long)row);
    v->fine.values[row * v->fine.count + c] = value;
  }
}

SWEEP_FUNCTION void find_start(const arguments *v, int64_t position) {
  const int32_t group = v->groups.of_node[v->members[position]];
  if (position == 0 || group != v->groups.of_node[v->members[position - 1]])
    v->starts[group] = (int32_t)position;
}

/* Givens rotations bring a row, which is zero before column `from`, into the triangle. */
SWEEP_FUNCTION void rotate_in(double *triangle, int count, double *row, int from) {
  for (int c = from; c < count; c++) {
    if (row[c] == 0) continue;
    double *upper = triangle + (int64_t)c * count;
    const double length = hypot(upper[c], row[c]), cosine = upper[c] / length, sine = row[c] / length;
    upper[c] = length;
    for (int j = c + 1; j < count; j++) {
      const double above = upper[j];
      upper[j] = cosine * above + sine * row[j];
      row[j] = cosine * row[j] - sine * above;
    }
  }
}

SWEEP_FUNCTION void drop_if_dependent(double *triangle, int count, int c) {
  double row[WEFT_MAX_BLOCK_SIZE], above = 0;
  for (int i = 0; i < c; i++) above = fmax(above, fabs(triangle[i * count + c]));
  if (triangle[c * count + c] > DEPENDENT_SHARE * above) return;
  for (int j = c; j < count; j++) {
    row[j] = triangle[c * count + j];
    triangle[c * count + j] = 0;
  }
  rotate_in(triangle, count, row, c + 1);
}

SWEEP_FUNCTION void factor(const arguments *v, int64_t group) {
  const int count = v->fine.count;
  double *triangle = v->coarse.values + group * count * count, row[WEFT_MAX_BLOCK_SIZE];
  for (int i = 0; i < count * count; i++) triangle[i] = 0;
  for (int64_t at = v->starts[group]; at < v->nodes && v->groups.of_node[v->members[at]] == group; at++)
    for (int i = 0; i < v->size; i++) {
      for (int c = 0; c < count; c++)
        row[c] = v->fine.values[((int64_t)v->members[at] * v->size + i) * count + c];
      rotate_in(triangle, count, row, 0);
    }
  for (int c = 1; c < count; c++) drop_if_dependent(triangle, count, c);
}
#endif

ROW_SWEEP(near_null, near_null_take, take_row)
ROW_SWEEP(near_null, near_null_starts, find_start)
ROW_SWEEP(near_null, near_null_factor, factor)

#ifndef PRECISION
#include <inttypes.h>

weft_status near_null_of_user(arena *scratch, const void *given, weft_type type, int64_t rows,
                              near_null *made) {
  const size_t bytes = (size_t)rows * (size_t)made->count * weft_type_size(type);
  void *staged = NULL;
  int64_t first_bad = -1;
  TRY(TAKE(scratch, made->values, rows * made->count));
  arguments v = {.fine = *made, .given_is_single = is_single_type(type)};
  if (given) {
    TRY(arena_take(scratch, bytes, &staged));
    TRY(TAKE_FILLED(scratch, v.first_bad, 1, 0xff));
    TRY(engine_transfer(scratch->engine, staged, given, bytes));
  }
  v.given = staged;
  TRY(sweep_rows(scratch->engine, &near_null_take, WEFT_F64, rows, &v.frame));
  if (given) TRY(engine_transfer(scratch->engine, &first_bad, v.first_bad, sizeof first_bad));
  if (first_bad < 0) return WEFT_OK;
  return FAIL(WEFT_ERROR_ARGUMENT, "near_null has a NaN or an infinity in row %" PRId64 " (counting from 0)",
              first_bad);
}

static weft_status factor_each(arena *scratch, arguments v) {
  weft_engine *engine = scratch->engine;
  TRY(TAKE(scratch, v.members, v.nodes));
  TRY(TAKE(scratch, v.starts, v.groups.count + 1));
  TRY(engine_sort(engine, v.groups.of_node, (int32_t)v.nodes, v.groups.count + 1, v.members));
  TRY(sweep_rows(engine, &near_null_starts, WEFT_F64, v.nodes, &v.frame));
  return sweep_rows(engine, &near_null_factor, WEFT_F64, v.groups.count, &v.frame);
}

weft_status near_null_coarsened(arena *scratch, const near_null *fine, const node_graph *g,
                                const aggregates *groups, near_null *coarse) {
  arena sorting;
  coarse->count = fine->count;
  TRY(TAKE(scratch, coarse->values, (int64_t)groups->count * fine->count * fine->count));
  TRY(arena_open(scratch->engine, &sorting));
  return arena_close(&sorting, factor_each(&sorting, (arguments){.fine = *fine,
                                                                 .coarse = *coarse,
                                                                 .groups = *groups,
                                                                 .size = g->size,
                                                                 .nodes = g->nodes.rows}));
}
#endif
