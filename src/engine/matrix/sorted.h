/* Owners of CSR in the forms that set-up wants, on either back end. Free each result even if its call fails.
 */
#ifndef WEFT_MATRIX_SORTED_H
#define WEFT_MATRIX_SORTED_H

#include "base/arena.h"
#include "base/operator.h"

/* Sorts an owner's rows and adds its duplicates, unless there is nothing to do. */
weft_status csr_make_sorted(weft_engine *engine, csr_matrix *a);

/* An operator's entries in `type`, sorted and without duplicates. Without any it fails, saying that `user`
 * needs them. */
weft_status operator_entries(weft_engine *engine, const weft_operator *a, const char *user, weft_type type,
                             csr_matrix *csr);

/* These two queue their work. The types are both real or both complex. */
weft_status convert_values(weft_engine *engine, void *to, weft_type to_type, const void *from,
                           weft_type from_type, int64_t count);
weft_status csr_convert(weft_engine *engine, csr_matrix *a, weft_type type);

/* Queues a copy whose values are not initialised. */
weft_status csr_with_pattern(weft_engine *engine, const csr_matrix *a, weft_type type, csr_matrix *copy);

/* Sorted. */
weft_status csr_transposed(weft_engine *engine, const csr_matrix *a, csr_matrix *transposed);

#endif
