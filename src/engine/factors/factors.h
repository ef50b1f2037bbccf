/* The operator that solves with one triangle, or with two in turn. */
#ifndef WEFT_FACTORS_FACTORS_H
#define WEFT_FACTORS_FACTORS_H

#include <weft/triangular.h>

#include "base/operator.h"
#include "base/triangular.h"

typedef struct {
  weft_operator common;
  operator_table table;
  triangle_chain chain;
  triangle triangles[2];
  csr_matrix entries; /* the pattern, for new values. Only a factorisation's values stay valid */
  weft_triangular_facts facts;

  /* Of a triangular solve. */
  weft_op op;
  bool from_arrays;

  /* Of an incomplete factorisation, which alone has `by_level`. */
  weft_incomplete_options options;
  int32_t *positions, *by_level;
} factors;

typedef weft_status factors_builder(arena *scratch, factors *self, const void *context);

/* Makes one, which `build` fills in. */
weft_status factors_create(weft_engine *engine, int64_t rows, weft_type type, factors_builder *build,
                           const void *context, weft_operator **made);

/* Analyses the next triangle, whose splits it finds. Unless `levels` is NULL, it is pointed at the rows'. */
weft_status factors_add(arena *scratch, factors *self, triangle t, int32_t **levels);

/* Gives the triangles their values: these, or if that is NULL their own. A zero pivot changes nothing. */
weft_status factors_load(arena *scratch, factors *self, void *values);

/* The work has rows, and has been checked. */
weft_status factors_solve(weft_engine *engine, const factors *self, product work);

/* NULL for any other operator. */
factors *as_factors(const weft_operator *a);

/* Of such an operator. */
static inline const weft_triangular_facts *factors_facts(const weft_operator *a) {
  return &as_factors(a)->facts;
}

/* Checks the input and makes an owner of op(input), sorted. Free it even if this fails. */
weft_status sorted_csr(weft_engine *engine, input_matrix input, weft_op op, bool with_origins,
                       csr_matrix *sorted);

#endif
