#include "preconditioners/multigrid/hierarchy.h"

#include <math.h>

#include "matrix/encodings.h"
#include "matrix/sorted.h"
#include "preconditioners/multigrid/coarsest.h"
#include "preconditioners/multigrid/floors.h"
#include "preconditioners/nodes.h"

/* Floats serve for a diagonal within this factor of 1. A V-cycle's rounding then costs it about epsilon
 * squared times the condition number, in the energy norm. */
#define SINGLE_RANGE 0x1p50
#define SINGLE_CONDITION 0x1p38

/* One step damps the eigenvalues from this share of the radius on, and more steps reach further down. */
#define SMOOTHED_SHARE 0.3
#define JACOBI_WEIGHT 1.5

/* A coarse matrix of a strong flow has rows whose diagonal is too weak for Jacobi. */
#define FLOW_DOMINANCE 0.8

/* Beside the matrix's as CSR. */
#define MOST_BYTES_WITH_PATTERNS 2.4

enum { DEFAULT_STEPS = 2, LEAST_DENSE_ROWS = 64, MOST_DENSE_ROWS = 256 };

typedef struct {
  arena *scratch;
  const weft_solver_options *options;
  const hierarchy *old;
  hierarchy *made;
  double largest_inverse;

  /* Of the level in hand. */
  csr_matrix a;
  int node_size;
  near_null vectors;
  double *floors;
} builder;

static void release(weft_matrix *matrix) {
  if (matrix) counted_release(&matrix->owners);
}

static int64_t bytes_of(const weft_matrix *matrix) { return matrix ? matrix->facts.bytes : 0; }

static int64_t pattern_bytes(const kept_pattern *pattern) {
  return pattern->store ? pattern->store->kept.bytes : 0;
}

int64_t hierarchy_bytes(const hierarchy *self) {
  int64_t bytes = self->store->kept.bytes;
  for (const level *l = self->levels; l < self->levels + self->count; l++)
    bytes += bytes_of(l->smoother.a) + bytes_of(l->p) + bytes_of(l->r) +
             pattern_bytes(&l->patterns[PATTERN_AP]) + pattern_bytes(&l->patterns[PATTERN_COARSE]);
  return bytes;
}

void hierarchy_free(hierarchy *self) {
  for (level *l = self->levels; l < self->levels + self->count; l++) {
    release(l->smoother.a);
    release(l->p);
    release(l->r);
    for (int i = 0; i < LEVEL_PATTERNS; i++) store_release(l->patterns[i].store);
  }
  store_release(self->store);
  *self = (hierarchy){0};
}

/* Chebyshev's weights are for real eigenvalues. A flow's coarse levels are harder to smooth, and cheap. */
static void weigh(const builder *b, smoother *s) {
  const weft_preconditioner name = b->options->smoother;
  const int usual = b->made->symmetric || b->made->count <= 2 ? DEFAULT_STEPS : 2 * DEFAULT_STEPS;
  const int steps = b->options->degree ? b->options->degree : usual;
  if (name == WEFT_PRECONDITIONER_CHEBYSHEV || (!name && b->made->symmetric))
    smoother_weigh_as_chebyshev(s, steps, SMOOTHED_SHARE / steps);
  else
    smoother_weigh_evenly(s, steps, JACOBI_WEIGHT / s->radius);
}

/* Leaves the inverse in doubles too, for smoothing P. */
static weft_status make_smoother(builder *b, smoother *s, block_inverse *wide) {
  weft_engine *engine = b->scratch->engine;
  hierarchy *made = b->made;
  *wide = s->inverse = (block_inverse){
      b->a.rows, WEFT_F64, b->options->smoother == WEFT_PRECONDITIONER_JACOBI ? 1 : b->node_size, NULL};
  s->inverse.type = made->type;
  TRY(arena_take(b->scratch, block_inverse_bytes(wide), &wide->entries));
  TRY(store_take(engine, made->store, block_inverse_bytes(&s->inverse), &s->inverse.entries));
  TRY(blocks_invert(engine, &b->a,
                    (block_limits){b->floors, !made->symmetric && wide->size == 1 ? FLOW_DOMINANCE : 0}, wide,
                    made->count == 1 ? &made->singular_row : NULL));
  TRY(convert_values(engine, s->inverse.entries, made->type, wide->entries, WEFT_F64,
                     wide->rows * wide->size));
  TRY(matrix_of_copy(engine, &b->a, made->type, &s->a));
  TRY(smoother_estimate(engine, s));
  weigh(b, s);
  return WEFT_OK;
}

/* It was encoded from sorted rows without duplicates, and so comes back with them. */
static weft_status borrow_transfer(weft_engine *engine, weft_matrix *old, weft_matrix **kept,
                                   csr_matrix *csr) {
  counted_retain(&old->owners);
  *kept = old;
  TRY(matrix_decode(engine, old, variant_for(WEFT_OP_NONE, old->facts.value_type), ROWS_AS_ENCODED, csr));
  return csr_convert(engine, csr, WEFT_F64);
}

static weft_status coarsen_as_before(builder *b, level *l, coarsening *next) {
  weft_engine *engine = b->scratch->engine;
  const level *old = &b->old->levels[l - b->made->levels];
  if (!old->p) return WEFT_OK;
  TRY(borrow_transfer(engine, old->p, &l->p, &next->p));
  TRY(borrow_transfer(engine, old->r, &l->r, &next->r));
  for (int i = 0; i < LEVEL_PATTERNS; i++) {
    l->patterns[i] = old->patterns[i];
    if (l->patterns[i].store) counted_retain(&l->patterns[i].store->owners);
  }
  return galerkin_product(engine, &b->a, l->patterns, next);
}

static weft_status coarsen_anew(builder *b, level *l, const block_inverse *inverse, coarsening *next) {
  weft_engine *engine = b->scratch->engine;
  const fine_level fine = {&b->a, b->node_size, b->made->symmetric, b->vectors, *inverse, l->smoother.radius};
  if (b->made->count == WEFT_MAX_LEVELS || !isfinite(fine.radius)) return WEFT_OK;
  TRY(coarsen(b->scratch, &fine, next, &b->vectors));
  if (!next->coarse.release) return WEFT_OK;
  TRY(keep_patterns(engine, next, l->patterns));
  TRY(matrix_of_copy(engine, &next->p, b->made->type, &l->p));
  return matrix_of_copy(engine, &next->r, b->made->type, &l->r);
}

/* Leaves no coarse matrix in `next` if this is the last. */
static weft_status add_level(builder *b, coarsening *next) {
  weft_engine *engine = b->scratch->engine;
  hierarchy *made = b->made;
  level *l = &made->levels[made->count++];
  block_inverse inverse;
  *l = (level){.rows = b->a.rows, .nnz = b->a.nnz};
  if (l->rows <= made->dense_rows) {
    TRY(KEEP(engine, made->store, made->dense_inverse, l->rows * l->rows));
    return coarsest_invert(engine, &b->a, b->floors, made->dense_inverse, &b->largest_inverse);
  }
  TRY(make_smoother(b, &l->smoother, &inverse));
  if (made->singular_row >= 0) return WEFT_OK;
  TRY(b->old ? coarsen_as_before(b, l, next) : coarsen_anew(b, l, &inverse, next));
  return l->r ? floors_restricted(b->scratch, &next->r, b->floors, &b->floors) : WEFT_OK;
}

static weft_status add_levels(builder *b) {
  weft_engine *engine = b->scratch->engine;
  weft_status status = store_create(engine, &b->made->store);
  while (status == WEFT_OK && b->a.release) {
    coarsening next = {0};
    status = add_level(b, &next);
    csr_drop(engine, &b->a);
    b->a = next.coarse;
    b->node_size = b->made->vectors;
    next.coarse = (csr_matrix){0};
    coarsening_drop(engine, &next);
  }
  return status;
}

static weft_status study(builder *b, weft_type vector_type) {
  const weft_solver_options *options = b->options;
  hierarchy *made = b->made;
  if (b->old) {
    made->node_size = b->old->node_size;
    made->vectors = b->old->vectors;
    return WEFT_OK;
  }
  TRY(find_node_size(b->scratch->engine, &b->a, options->block_size, &made->node_size));
  b->vectors.count = made->vectors = options->near_null ? options->near_null_count : made->node_size;
  return near_null_of_user(b->scratch, options->near_null, vector_type, b->a.rows, &b->vectors);
}

/* The smallest that frees so many bytes, or else the largest. NULL if none is left. */
static kept_pattern *pattern_to_drop(hierarchy *made, int64_t excess) {
  kept_pattern *best = NULL;
  for (level *l = made->levels; l < made->levels + made->count; l++)
    for (kept_pattern *each = l->patterns; each < l->patterns + LEVEL_PATTERNS; each++) {
      const int64_t bytes = pattern_bytes(each), so_far = best ? pattern_bytes(best) : 0;
      if (so_far < excess ? bytes > so_far : bytes >= excess && bytes < so_far) best = each;
    }
  return best;
}

static void limit_memory(hierarchy *made, weft_type type) {
  const int64_t csr_bytes = made->levels->nnz * (int64_t)(sizeof(int32_t) + weft_type_size(type)) +
                            made->levels->rows * (int64_t)sizeof(int32_t);
  for (;;) {
    const int64_t excess = hierarchy_bytes(made) - (int64_t)(MOST_BYTES_WITH_PATTERNS * (double)csr_bytes);
    kept_pattern *doomed = excess > 0 ? pattern_to_drop(made, excess) : NULL;
    if (!doomed) return;
    store_release(doomed->store);
    *doomed = (kept_pattern){0};
  }
}

/* `starts_over` says that the old transfers, or floats, have proved not to serve. */
static weft_status build(builder *b, const weft_operator *a, bool *may_narrow, bool *starts_over) {
  hierarchy *made = b->made;
  diagonal_range range;
  TRY(operator_entries(b->scratch->engine, a, "multigrid", WEFT_F64, &b->a));
  const double epsilon = a->type == WEFT_F32 ? 0x1p-24 : 0x1p-44;
  TRY(floors_of_finest(b->scratch, &b->a, epsilon, &b->floors, &range));
  TRY(is_symmetric(b->scratch, &b->a, &made->symmetric));
  TRY(study(b, a->type));
  /* The dense inverse is to cost no more than a few multiplies. */
  made->dense_rows = b->old
                         ? b->old->dense_rows
                         : (int64_t)fmin(fmax(cbrt(2 * (double)b->a.nnz), LEAST_DENSE_ROWS), MOST_DENSE_ROWS);
  b->node_size = made->node_size;
  const bool narrows = *may_narrow && b->a.rows > made->dense_rows && range.least > 1 / SINGLE_RANGE &&
                       range.largest < SINGLE_RANGE;
  made->type = narrows ? WEFT_F32 : a->type;
  *starts_over = b->old && (b->old->type != made->type || b->old->symmetric != made->symmetric);
  if (*starts_over) return WEFT_OK;
  TRY(add_levels(b));
  if (made->type != a->type && b->largest_inverse / epsilon > SINGLE_CONDITION) {
    *starts_over = true;
    *may_narrow = false;
  }
  limit_memory(made, a->type);
  return WEFT_OK;
}

weft_status hierarchy_build(weft_engine *engine, const weft_operator *a, const weft_solver_options *options,
                            bool may_narrow, const hierarchy *old, hierarchy *made) {
  weft_status status = WEFT_OK;
  arena scratch;
  if (old && old->singular_row >= 0) old = NULL;
  if (old) may_narrow = old->type != a->type;
  *made = (hierarchy){0};
  TRY(arena_open(engine, &scratch));
  for (bool starts_over = true; starts_over && status == WEFT_OK; old = NULL) {
    builder b = {.scratch = &scratch, .options = options, .old = old, .made = made};
    hierarchy_free(made);
    made->singular_row = -1;
    status = build(&b, a, &may_narrow, &starts_over);
    csr_drop(engine, &b.a);
  }
  return arena_close(&scratch, status);
}
