#include "solvers/solver.h"

weft_status csr_copy_make(const solving *s, csr_copy *copy) {
  const int64_t rows = s->solver->rows, nnz = s->a->facts.nnz;
  TRY(weft_vector_create(s->engine, WEFT_I64, rows + 1, NULL, &copy->offsets));
  TRY(weft_vector_create(s->engine, WEFT_I32, nnz, NULL, &copy->columns));
  TRY(weft_vector_create(s->engine, s->solver->type, nnz, NULL, &copy->values));
  const weft_csr_arrays csr = {.row_offsets = weft_vector_data(copy->offsets),
                               .columns = weft_vector_data(copy->columns),
                               .values = weft_vector_data(copy->values),
                               .capacity = nnz,
                               .offset_type = WEFT_I64};
  copy->view = (pass_csr){rows, csr.row_offsets, csr.columns, csr.values};
  return weft_matrix_to_csr(s->engine, s->a, &csr);
}

void csr_copy_free(csr_copy *copy) {
  weft_vector_destroy(copy->offsets);
  weft_vector_destroy(copy->columns);
  weft_vector_destroy(copy->values);
}
