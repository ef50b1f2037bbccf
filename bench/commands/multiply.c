#include "commands/command.h"
#include "support/output.h"
#include "support/values.h"

typedef struct {
  input a;
  weft_engine *engine;
  weft_matrix *matrix;
  void *x, *y;
} product;

static bool multiply(const settings *chosen, product *p) {
  const weft_csr *a = &p->a.csr;
  const scalar one = make_scalar(a->value_type, 1), zero = make_scalar(a->value_type, 0);
  p->y = allocate(a->rows, weft_type_size(a->value_type));
  return p->y && succeeded(weft_matrix_from_csr(p->engine, a, &chosen->matrix, &p->matrix)) &&
         succeeded(weft_spmv(p->engine, WEFT_OP_NONE, &one, p->matrix, p->x, &zero, p->y));
}

static bool write_y(FILE *out, const void *content) {
  const product *p = content;
  return succeeded(weft_market_write_array(out, p->a.csr.rows, 1, p->a.csr.value_type, p->y));
}

static bool run(const settings *chosen) {
  const char *path = chosen->output ? chosen->output : "-";
  product p = {0};
  const bool ok =
      succeeded(weft_engine_create(chosen->device, &p.engine)) &&
      input_load_with_vector(chosen->inputs[0], chosen->input, (vector_source){"x", chosen->x}, &p.a, &p.x) &&
      multiply(chosen, &p) && output_write(path, write_y, &p);
  weft_matrix_destroy(p.matrix);
  weft_engine_destroy(p.engine);
  input_free(&p.a);
  free(p.x);
  free(p.y);
  return ok;
}

const command multiply_command = {
    .name = "multiply",
    .arguments = "MATRIX",
    .summary = "Write y = A x as a Matrix Market array",
    .details = MATRIX_HELP,
    .least_inputs = 1,
    .most_inputs = 1,
    .options = {OPTION_X, OPTION_OUTPUT, OPTION_DEVICE, OPTION_PRECISION, OPTION_FORMAT, OPTION_SEED,
                OPTION_LAYOUT, OPTION_GATHER},
    .run = run,
};
