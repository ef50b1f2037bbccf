/* A matrix's encodings by their keys: making, reading, listing and freeing them. */
#ifndef WEFT_MATRIX_SET_H
#define WEFT_MATRIX_SET_H

#include "matrix/matrix.h"

/* A key is two bits, under the kind of operand, under a number for the type: 0 for the matrix's own. */
enum { KEY_TRANSPOSED = 1, KEY_CONJUGATED = 2, KEY_OPERAND = 4, KEY_TYPE = KEY_OPERAND * OPERAND_KINDS };

/* Variants that are the same matrix share a key. */
int key_of(const weft_matrix *matrix, matrix_variant variant);
matrix_variant variant_of(const weft_matrix *matrix, int key);

/* Uses `csr` up. Destroy `made` even if this fails. */
weft_status encoding_create(weft_engine *engine, const weft_matrix *matrix, matrix_variant variant,
                            csr_matrix *csr, encoding **made);
void encoding_destroy(const weft_matrix *matrix, encoding *doomed);

static inline const weft_matrix_facts *encoding_facts(const encoding *self) {
  return self->was_offered ? &self->later_facts : &self->encoded.facts;
}

/* Only the original gives rows in any other order than sorted. Free the CSR even if this fails. */
weft_status set_decode(weft_engine *engine, const encoding_set *set, matrix_variant variant, row_order order,
                       bool with_origins, csr_matrix *decoded);

/* Lists each encoding once, and returns how many there are. */
int set_list(const encoding_set *set, encoding *list[VARIANTS]);

void set_free(const weft_matrix *matrix, encoding_set *set);

#endif
