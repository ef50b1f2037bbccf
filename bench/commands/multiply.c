#include <inttypes.h>

#include "commands/command.h"
#include "support/output.h"
#include "support/values.h"

typedef struct {
  input a, x_file;
  weft_engine *engine;
  weft_matrix *matrix;
  void *x, *y;
} product;

/* x comes first, because a complex x makes the product complex. */
static bool load(const settings *chosen, product *p) {
  input_options options = chosen->input;
  if (chosen->x) {
    if (is_standard_stream(chosen->x) && is_standard_stream(chosen->inputs[0]))
      return FAIL("the matrix and x cannot both come from standard input");
    if (!input_load(chosen->x, &(input_options){.precision = options.precision}, &p->x_file)) return false;
    if (is_complex(p->x_file.csr.value_type)) options.precision = p->x_file.csr.value_type;
  }
  return input_load(chosen->inputs[0], &options, &p->a);
}

/* The file may hold a column or a row, in either format. */
static bool fill_x(const char *name, const weft_csr *file, const weft_csr *a, void *x) {
  if (!(file->rows == a->cols && file->cols == 1) && !(file->rows == 1 && file->cols == a->cols))
    return FAIL("%s: x is %" PRId64 " x %" PRId64 ", but the matrix needs a vector of %" PRId64, name,
                file->rows, file->cols, a->cols);
  for (int64_t row = 0; row < file->rows; row++)
    for (int64_t k = row_start(file, row); k < row_start(file, row + 1); k++)
      set_value(x, a->value_type, row + column_at(file, k), value_at(file->values, file->value_type, k));
  return true;
}

static bool multiply(const settings *chosen, product *p) {
  const weft_csr *a = &p->a.csr;
  const scalar one = make_scalar(a->value_type, 1), zero = make_scalar(a->value_type, 0);
  if (!has_room_for(a, 2, 1)) return false;
  p->x = allocate(a->cols, weft_type_size(a->value_type));
  p->y = allocate(a->rows, weft_type_size(a->value_type));
  if (!p->x || !p->y) return false;
  for (int64_t i = 0; !chosen->x && i < a->cols; i++) set_value(p->x, a->value_type, i, 1);
  return (!chosen->x || fill_x(chosen->x, &p->x_file.csr, a, p->x)) &&
         succeeded(weft_matrix_from_csr(p->engine, a, &chosen->matrix, &p->matrix)) &&
         succeeded(weft_spmv(p->engine, WEFT_OP_NONE, &one, p->matrix, p->x, &zero, p->y));
}

static bool write_y(FILE *out, const void *content) {
  const product *p = content;
  return succeeded(weft_market_write_array(out, p->a.csr.rows, 1, p->a.csr.value_type, p->y));
}

static bool run(const settings *chosen) {
  const char *path = chosen->output ? chosen->output : "-";
  product p = {0};
  const bool ok = output_check(path) && succeeded(weft_engine_create(chosen->device, &p.engine)) &&
                  load(chosen, &p) && multiply(chosen, &p) && output_write(path, write_y, &p);
  weft_matrix_destroy(p.matrix);
  weft_engine_destroy(p.engine);
  input_free(&p.a);
  input_free(&p.x_file);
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
