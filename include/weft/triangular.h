/* Triangular solves and incomplete factorisations. Each is an operator, which applies the inverse.
 * docs/triangular.md describes them. */
#ifndef WEFT_TRIANGULAR_H
#define WEFT_TRIANGULAR_H

#include <weft/operator.h>

#ifdef __cplusplus
extern "C" {
#endif

/* T is a triangle of a square matrix, whose other entries are ignored. */
typedef struct {
  int upper;         /* if not 0, T is the upper triangle */
  int unit_diagonal; /* if not 0, T's diagonal is ones, whatever is stored */
  weft_op op;        /* the operator solves op(T) x = b */
  int64_t reserved[8];
} weft_triangular_options;

/* From arrays in host or device memory, which may be freed when it returns, or from a matrix's operator. A
 * zero or missing pivot is WEFT_ERROR_ARGUMENT, and names its row. `options` may be NULL. */
WEFT_API weft_status weft_triangular_from_csr(weft_engine *engine, const weft_csr *csr,
                                              const weft_triangular_options *options, weft_operator **made);
WEFT_API weft_status weft_operator_triangular(weft_engine *engine, const weft_operator *a,
                                              const weft_triangular_options *options, weft_operator **made);

/* Gives what weft_triangular_from_csr made as many new values as it had, in that order, from host or device
 * memory. weft_operator_update takes them from a matrix instead. Both keep the analysis, change the operator
 * in place, and are complete on return. On failure the old values stay. */
WEFT_API weft_status weft_triangular_update(weft_engine *engine, weft_operator *t, const void *values);

#define WEFT_MAX_FILL_LEVEL 16

typedef enum { WEFT_INCOMPLETE_LU = 0, WEFT_INCOMPLETE_CHOLESKY } weft_incomplete_kind;
typedef enum { WEFT_ORDERING_GIVEN = 0, WEFT_ORDERING_COLORED } weft_ordering;

typedef struct {
  weft_incomplete_kind kind; /* Cholesky reads only the lower triangle, of a Hermitian matrix */
  int level;                 /* of fill: the k of ILU(k) */
  weft_ordering ordering;
  double shift;     /* the first to try. After a breakdown it is doubled, and is at least 2^-10 */
  double most_fill; /* entries of L and U together, as a multiple of the matrix's; by default 20 */
  int64_t reserved[8];
} weft_incomplete_options;

/* Applies the inverse of L U, or of L L^H, which approximates the square matrix whose operator is `a`. Fill
 * past the limit is WEFT_ERROR_UNSUPPORTED. weft_operator_update repeats the numeric phase, for a matrix of
 * the same pattern. `options` may be NULL. */
WEFT_API weft_status weft_operator_incomplete(weft_engine *engine, const weft_operator *a,
                                              const weft_incomplete_options *options, weft_operator **made);

/* A[i, j] is about (L U)[row_positions[i], column_positions[j]]. SuperLU calls these perm_r and perm_c. */
typedef struct {
  weft_csr lower, upper;                           /* of one size and value type */
  int unit_lower, unit_upper;                      /* if not 0, that factor's diagonal is ones */
  const int32_t *row_positions, *column_positions; /* from 0, in host or device memory; NULL moves nothing */
  int64_t reserved[8];
} weft_factors;

/* Applies the inverse of factors that were made elsewhere. The arrays may be freed when it returns. */
WEFT_API weft_status weft_operator_from_factors(weft_engine *engine, const weft_factors *given,
                                                weft_operator **made);

/* The calls below take the operators of this header. */

/* As weft_operator_apply, for `columns` right-hand sides in host or device memory. x may be b, with the same
 * leading dimension. A leading dimension of 0 means no gaps. With device memory the call is asynchronous on
 * the engine's stream, and can be captured, unless x is b and factors from elsewhere have positions. */
WEFT_API weft_status weft_triangular_solve(weft_engine *engine, const weft_operator *t, weft_order order,
                                           int64_t columns, const void *b, int64_t ldb, void *x, int64_t ldx);

/* Of L and U. A triangular solve has only the one that op(T) is, and zeros for the other. */
typedef struct {
  int64_t lower_nnz, upper_nnz;       /* each with its diagonal, unit or not */
  int64_t lower_levels, upper_levels; /* the longest chain of rows that wait for each other */
  int64_t bytes;                      /* that the operator keeps in the engine's memory */
  double shift;                       /* that an incomplete factorisation ended with */
  int64_t reserved[8];
} weft_triangular_facts;

WEFT_API weft_status weft_triangular_get_facts(const weft_operator *t, weft_triangular_facts *facts);

/* Writes the factors of weft_operator_incomplete, sorted and with their diagonals, and the position in them
 * of each of the matrix's rows and columns. What is NULL is left out. Complete on return. */
WEFT_API weft_status weft_incomplete_to_csr(weft_engine *engine, const weft_operator *incomplete,
                                            const weft_csr_arrays *lower, const weft_csr_arrays *upper,
                                            int32_t *positions);

/* "given" or "colored", or NULL past the last value. */
WEFT_API const char *weft_ordering_name(weft_ordering ordering);

#ifdef __cplusplus
}
#endif

#endif
