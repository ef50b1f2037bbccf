/* The largest eigenvalue of a sparse matrix, by power iteration.  Usage: power_iteration [cpu|cuda] */
#include "must.h"

enum { N = 4 };

int main(int argc, char **argv) {
  /* A ring of four: 3 on the diagonal and 1 to each neighbour. Its eigenvalues are 5, 3, 3 and 1. */
  const int32_t offsets[] = {0, 3, 6, 9, 12}, columns[] = {0, 1, 3, 1, 0, 2, 2, 1, 3, 3, 0, 2};
  const double values[] = {3, 1, 1, 3, 1, 1, 3, 1, 1, 3, 1, 1}, start[N] = {1}, zero = 0;
  const weft_csr csr = {
      .rows = N, .cols = N, .nnz = 12, .row_offsets = offsets, .columns = columns, .values = values};
  weft_engine *engine;
  weft_matrix *a;
  weft_vector *x, *y;
  must(weft_engine_create(argc > 1 ? argv[1] : "auto", &engine));
  must(weft_matrix_from_csr(engine, &csr, NULL, &a));
  must(weft_vector_create(engine, WEFT_F64, N, start, &x));
  must(weft_vector_create(engine, WEFT_F64, N, NULL, &y));

  double eigenvalue = 0, residual = 1, norm = 1;
  int steps = 0;
  for (; residual > 1e-9 && steps < 1000; steps++) {
    must(weft_scal(engine, N, &(double){1 / norm}, x, 1));
    must(weft_spmv(engine, WEFT_OP_NONE, &(double){1}, a, weft_vector_data(x), &zero, weft_vector_data(y)));
    must(weft_dot(engine, N, x, 1, y, 1, &eigenvalue));
    must(weft_axpy(engine, N, &(double){-1 / eigenvalue}, y, 1, x, 1));
    must(weft_nrm2(engine, N, x, 1, &residual));
    must(weft_nrm2(engine, N, y, 1, &norm));
    must(weft_copy(engine, N, y, 1, x, 1));
  }
  printf("eigenvalue %f after %d steps\n", eigenvalue, steps);

  weft_vector_destroy(x);
  weft_vector_destroy(y);
  weft_matrix_destroy(a);
  weft_engine_destroy(engine);
  return 0;
}
