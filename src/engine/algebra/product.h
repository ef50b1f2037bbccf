/* Sparse products on either back end. The operands are canonical, as base/algebra.h says, and of one type.
 * So is the result, which keeps the entries that add up to zero. Each call is complete on return. */
#ifndef WEFT_ALGEBRA_PRODUCT_H
#define WEFT_ALGEBRA_PRODUCT_H

#include "base/algebra.h"
#include "base/engine.h"

/* c = a b, as a new owner. Free it even if this fails. */
weft_status csr_product(weft_engine *engine, const csr_matrix *a, const csr_matrix *b, csr_matrix *c);

/* The same, in the arrays that `to` gives it. */
weft_status csr_product_into(weft_engine *engine, const csr_matrix *a, const csr_matrix *b,
                             const csr_destination *to, csr_matrix *c);

/* New values for a c that has the pattern of a b, and perhaps more entries, which become zero. */
weft_status csr_product_again(weft_engine *engine, const csr_matrix *a, const csr_matrix *b, csr_matrix *c);

#endif
