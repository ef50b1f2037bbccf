/* The forms that the tool gives cuSPARSE, multiplied as its manual defines them. */
#include "measure/forms.h"

#include "check.h"
#include "input/input.h"
#include "measure/verify.h"

static void multiply_sliced_ell(const form *f, int64_t rows, const double *x, double *y) {
  for (int64_t row = 0; row < rows; row++)
    for (int64_t k = f->offsets[row / f->size] + row % f->size; k < f->offsets[row / f->size + 1];
         k += f->size)
      if (f->columns[k] != -1) y[row] += ((const double *)f->values)[k] * x[f->columns[k]];
}

static void multiply_blocks(const form *f, int64_t rows, const double *x, double *y) {
  for (int64_t row = 0; row < rows; row++)
    for (int64_t block = f->offsets[row / f->size]; block < f->offsets[row / f->size + 1]; block++)
      for (int j = 0; j < f->size; j++)
        y[row] += ((const double *)f->values)[(block * f->size + row % f->size) * f->size + j] *
                  x[f->columns[block] * f->size + j];
}

static void expect(const char *name, bool blocks, int size) {
  input m = {0};
  form f = {0};
  const weft_csr *a = &m.csr;
  if (CHECK(input_load(name, &(input_options){0}, &m)) &&
      CHECK(blocks ? form_blocks(a, &f) : form_sliced_ell(a, &f)) &&
      CHECK_THAT(f.size == size, "%s has size %d", name, f.size) && size) {
    double *x = random_vector(WEFT_F64, a->cols, 1), *y = allocate(a->rows, sizeof *y);
    (blocks ? multiply_blocks : multiply_sliced_ell)(&f, a->rows, x, y);
    CHECK_THAT(verify(a, 1, x, 0, NULL, y, NULL), "%s: %s", name, last_failure());
    free(x);
    free(y);
  }
  form_free(&f);
  input_free(&m);
}

TEST(sliced_ell) {
  expect("flow7:9", false, 32);
  expect("mesh:5", false, 32);
  expect("powerlaw:3000", false, 0);
}

TEST(blocks) {
  expect("mesh:6", true, 3);
  expect("flow5:2", true, 4); /* with padding */
  expect("flow7:12", true, 0);
}

int main(void) { return check_run(NULL); }
