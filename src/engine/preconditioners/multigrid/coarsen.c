#include "preconditioners/multigrid/coarsen.h"

#include "algebra/product.h"
#include "matrix/sorted.h"

/* A level must lose this share of its rows. */
#define LEAST_REDUCTION 0.2

/* On a graph without locality, smoothing P fills the coarse matrix. So it is left unsmoothed if A P, or the
 * coarse matrix, would have over so many times A's entries, for each vector of a node's unknown. */
#define MOST_AP_GROWTH 3.5
#define MOST_COARSE_GROWTH 1.5

/* Of the step that smooths P, over the radius. More would make a flow's coarse matrices unstable. */
#define SYMMETRIC_WEIGHT 1.5
#define UNSYMMETRIC_WEIGHT 1.2

void coarsening_drop(weft_engine *engine, coarsening *made) {
  csr_drop(engine, &made->p);
  csr_drop(engine, &made->r);
  csr_drop(engine, &made->ap);
  csr_drop(engine, &made->coarse);
}

weft_status keep_patterns(weft_engine *engine, const coarsening *made, kept_pattern kept[LEVEL_PATTERNS]) {
  for (int i = 0; i < LEVEL_PATTERNS; i++) {
    kept[i].view = csr_view_of(i == PATTERN_AP ? &made->ap : &made->coarse);
    kept[i].view.values = NULL;
    TRY(store_create(engine, &kept[i].store));
    TRY(store_pattern(engine, kept[i].store, &kept[i].view));
  }
  return WEFT_OK;
}

/* `c` has arrays if its pattern is known. That is given up if a term falls outside it. */
static weft_status product_in(weft_engine *engine, const csr_matrix *a, const csr_matrix *b, csr_matrix *c) {
  const weft_status status = c->offsets.data ? csr_product_again(engine, a, b, c) : WEFT_ERROR_ARGUMENT;
  if (status != WEFT_ERROR_ARGUMENT) return status;
  csr_drop(engine, c);
  return csr_product(engine, a, b, c);
}

static weft_status multiply_again(arena *scratch, const csr_matrix *a, const kept_pattern *known,
                                  coarsening *made) {
  weft_engine *engine = scratch->engine;
  made->ap = known[PATTERN_AP].view;
  if (known[PATTERN_AP].store)
    TRY(arena_take(scratch, (size_t)made->ap.nnz * sizeof(double), &made->ap.values));
  TRY(product_in(engine, a, &made->p, &made->ap));
  if (known[PATTERN_COARSE].store)
    TRY(csr_with_pattern(engine, &known[PATTERN_COARSE].view, WEFT_F64, &made->coarse));
  return product_in(engine, &made->r, &made->ap, &made->coarse);
}

weft_status galerkin_product(weft_engine *engine, const csr_matrix *a,
                             const kept_pattern known[LEVEL_PATTERNS], coarsening *made) {
  arena scratch;
  TRY(arena_open(engine, &scratch));
  const weft_status status = multiply_again(&scratch, a, known, made);
  csr_drop(engine, &made->ap);
  return arena_close(&scratch, status);
}

/* R is the transpose of the P that A's transpose would have, so that a flow's restriction leans upstream as
 * its prolongation leans downstream. */
static weft_status restriction_of_transpose(arena *scratch, prolongation from, csr_matrix *r) {
  weft_engine *engine = scratch->engine;
  weft_status status = WEFT_OK;
  const csr_matrix a = from.a;
  const int size = from.g.size;
  csr_matrix p = {0};
  from.a = from.g.nodes = (csr_matrix){0};
  from.transposes_inverse = true;
  TRY_OR_DONE(csr_transposed(engine, &a, &from.a));
  TRY_OR_DONE(graph_of(scratch, &from.a, size, NULL, &from.g));
  TRY_OR_DONE(make_prolongator(engine, &from, &p));
  status = csr_transposed(engine, &p, r);
done:
  csr_drop(engine, &p);
  csr_drop(engine, &from.g.nodes);
  csr_drop(engine, &from.a);
  return status;
}

/* Leaves no coarse matrix if smoothing makes it too full. */
static weft_status transfer(arena *scratch, const prolongation *from, bool symmetric, coarsening *made) {
  weft_engine *engine = scratch->engine;
  const double entries = (double)from->a.nnz * from->fine.count / from->g.size;
  const bool is_smoothed = from->weight != 0;
  TRY(make_prolongator(engine, from, &made->p));
  TRY(csr_product(engine, &from->a, &made->p, &made->ap));
  if (is_smoothed && (double)made->ap.nnz > MOST_AP_GROWTH * entries) return WEFT_OK;
  TRY(symmetric || !is_smoothed ? csr_transposed(engine, &made->p, &made->r)
                                : restriction_of_transpose(scratch, *from, &made->r));
  TRY(csr_product(engine, &made->r, &made->ap, &made->coarse));
  if (is_smoothed && (double)made->coarse.nnz > MOST_COARSE_GROWTH * entries) csr_drop(engine, &made->coarse);
  return WEFT_OK;
}

static weft_status coarsen_graph(arena *scratch, arena *passing, const fine_level *fine, prolongation *from,
                                 coarsening *made) {
  const bool has_signs = fine->symmetric && fine->node_size == 1 && fine->vectors.count == 1;
  TRY(graph_of(passing, fine->a, fine->node_size, has_signs ? fine->vectors.values : NULL, &from->g));
  TRY(aggregate(passing, &from->g, &from->groups));
  const int64_t rows = (int64_t)from->groups.count * fine->vectors.count;
  if (rows == 0 || (double)rows > (1 - LEAST_REDUCTION) * (double)fine->a->rows) return WEFT_OK;
  TRY(near_null_coarsened(scratch, &from->fine, &from->g, &from->groups, &from->coarse));
  TRY(transfer(passing, from, fine->symmetric, made));
  if (made->coarse.release) return WEFT_OK;
  coarsening_drop(scratch->engine, made);
  from->weight = 0;
  return transfer(passing, from, fine->symmetric, made);
}

weft_status coarsen(arena *scratch, const fine_level *fine, coarsening *made, near_null *vectors) {
  prolongation from = {.a = csr_view_of(fine->a),
                       .fine = fine->vectors,
                       .inverse = fine->inverse,
                       .weight = (fine->symmetric ? SYMMETRIC_WEIGHT : UNSYMMETRIC_WEIGHT) / fine->radius};
  arena passing;
  TRY(arena_open(scratch->engine, &passing));
  const weft_status status = coarsen_graph(scratch, &passing, fine, &from, made);
  csr_drop(scratch->engine, &from.g.nodes);
  *vectors = from.coarse;
  return arena_close(&passing, status);
}
