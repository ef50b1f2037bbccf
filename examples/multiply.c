/* Multiplies a sparse matrix by a vector, on a GPU if there is one. */
#include <stdio.h>
#include <weft/weft.h>

int main(void) {
  /* [2 . 1]
   * [. 3 .]
   * [4 . 5] */
  const int32_t offsets[] = {0, 2, 3, 5}, columns[] = {0, 2, 1, 0, 2};
  const double values[] = {2, 1, 3, 4, 5};
  const weft_csr csr = {
      .rows = 3, .cols = 3, .nnz = 5, .row_offsets = offsets, .columns = columns, .values = values};
  const double x[] = {1, 10, 100}, alpha = 1, beta = 0;
  double y[3];

  weft_engine *engine = NULL;
  weft_matrix *a = NULL;
  weft_status status = weft_engine_create("auto", &engine);
  if (status == WEFT_OK) status = weft_matrix_from_csr(engine, &csr, NULL, &a);
  /* x and y may also be in device memory, and the call is then asynchronous. */
  if (status == WEFT_OK) status = weft_spmv(engine, WEFT_OP_NONE, &alpha, a, x, &beta, y);

  if (status == WEFT_OK)
    printf("y = %g %g %g\n", y[0], y[1], y[2]);
  else
    fprintf(stderr, "%s\n", weft_last_error());
  weft_matrix_destroy(a);
  weft_engine_destroy(engine);
  return status != WEFT_OK;
}
