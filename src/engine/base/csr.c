#include "base/csr.h"

csr_matrix csr_shape(int64_t rows, int64_t cols, int64_t nnz, weft_type type) {
  const precision *p = precision_of(type);
  return (csr_matrix){.rows = rows,
                      .cols = cols,
                      .nnz = nnz,
                      .offsets.is_64 = nnz > INT32_MAX,
                      .type = type,
                      .parts = p->parts,
                      .part_bytes = (int)p->size / p->parts};
}

csr_matrix csr_view_of(const csr_matrix *a) {
  csr_matrix view = *a;
  view.release = NULL;
  return view;
}

weft_csr csr_as_public(const csr_matrix *a) {
  return (weft_csr){.rows = a->rows,
                    .cols = a->cols,
                    .nnz = a->nnz,
                    .row_offsets = a->offsets.data,
                    .columns = a->columns.data,
                    .values = a->values,
                    .offset_type = a->offsets.is_64 ? WEFT_I64 : WEFT_I32,
                    .column_type = a->columns.is_64 ? WEFT_I64 : WEFT_I32,
                    .value_type = a->type,
                    .index_base = a->offsets.base};
}

void csr_free(csr_matrix *a) {
  if (a->release) a->release(a);
  *a = (csr_matrix){0};
}
