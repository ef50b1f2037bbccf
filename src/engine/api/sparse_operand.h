/* Brings a weft_operand to canonical CSR, without a copy where it is that already. */
#ifndef WEFT_API_SPARSE_OPERAND_H
#define WEFT_API_SPARSE_OPERAND_H

#include <weft/algebra.h>

#include "api/arguments.h"

typedef struct {
  const char *name; /* of the argument, for messages */
  const weft_operand *given;
  input_matrix input; /* unless it is a matrix */
  csr_matrix csr;     /* the shape of op(A), and once loaded its entries */
} sparse_operand;

/* Checks all that needs no look inside an array. */
weft_status operand_check(const weft_engine *engine, sparse_operand *self);

/* With values in a `type` that holds its own. `other` is NULL, or an operand that was loaded in that type and
 * outlasts this one. Free the `csr` even if this fails. */
weft_status operand_load(weft_engine *engine, sparse_operand *self, weft_type type,
                         const sparse_operand *other);

/* Whether the engine's kernels can use the array where it is. */
bool engine_reaches(const weft_engine *engine, const void *array, size_t alignment);

/* Whether the view is canonical, as far as that needs no look inside an array, and the engine reaches it. */
bool serves_in_place(const weft_engine *engine, const csr_matrix *view);

#endif
