#include "commands/command.h"
#include "input/vectors.h"
#include "support/output.h"
#include "support/values.h"

typedef struct {
  weft_engine *engine;
  input a, b;
  weft_matrix *matrix;
  vectors x;
  weft_csr result; /* of y, only the shape and the values */
} product;

static bool write_y(FILE *out, const void *content) {
  const weft_csr *y = content;
  return succeeded(weft_market_write_array(out, y->rows, y->cols, y->value_type, y->values));
}

static bool multiply_vectors(const settings *chosen, product *p) {
  const weft_csr *a = &p->a.csr;
  input_options options = chosen->input;
  if (!vectors_read(&p->x, &options) || !input_load(chosen->inputs[0], &options, &p->a) ||
      !vectors_fit(&p->x, a))
    return false;
  const scalar one = make_scalar(a->value_type, 1), zero = make_scalar(a->value_type, 0);
  void *y = allocate(a->rows * p->x.count, weft_type_size(a->value_type));
  p->result = (weft_csr){.rows = a->rows, .cols = p->x.count, .values = y, .value_type = a->value_type};
  return y && succeeded(weft_matrix_from_csr(p->engine, a, &chosen->matrix, &p->matrix)) &&
         succeeded(p->x.count == 1
                       ? weft_spmv(p->engine, WEFT_OP_NONE, &one, p->matrix, p->x.values, &zero, y)
                       : weft_spmm(p->engine, WEFT_COLUMN_MAJOR, WEFT_OP_NONE, p->x.count, &one, p->matrix,
                                   p->x.values, a->cols, &zero, y, a->rows));
}

/* `c` has its shape and its types. */
static weft_status allocate_result(void *context, int64_t nnz, weft_csr_arrays *arrays) {
  weft_csr *c = context;
  c->nnz = nnz;
  if (!has_room_for(c, 1, 0)) return WEFT_ERROR_MEMORY;
  *arrays = (weft_csr_arrays){.row_offsets = allocate(c->rows + 1, weft_type_size(c->offset_type)),
                              .columns = allocate(nnz, weft_type_size(c->column_type)),
                              .values = allocate(nnz, weft_type_size(c->value_type)),
                              .capacity = nnz,
                              .offset_type = c->offset_type,
                              .column_type = c->column_type};
  c->row_offsets = arrays->row_offsets;
  c->columns = arrays->columns;
  c->values = arrays->values;
  return c->row_offsets && c->columns && c->values ? WEFT_OK : WEFT_ERROR_MEMORY;
}

static bool multiply_matrices(const settings *chosen, product *p) {
  const weft_csr *a = &p->a.csr, *b = &p->b.csr;
  if (!input_load(chosen->inputs[0], &chosen->input, &p->a) ||
      !input_load(chosen->inputs[1], &chosen->input, &p->b))
    return false;
  p->result = (weft_csr){.rows = a->rows,
                         .cols = b->cols,
                         .offset_type = WEFT_I64,
                         .column_type = WEFT_I32,
                         .value_type = is_complex(b->value_type) ? b->value_type : a->value_type};
  set_failure("%s", "");
  const weft_status status = weft_spgemm(p->engine, &(weft_operand){.csr = a}, &(weft_operand){.csr = b},
                                         &(weft_result){.allocate = allocate_result, .context = &p->result});
  return !last_failure()[0] && succeeded(status); /* the callback's own message says more */
}

static bool run(const settings *chosen) {
  const bool sparse = chosen->input_count == 2;
  product p = {.x = {.role = "x", .path = chosen->x}};
  const bool ok =
      succeeded(weft_engine_create(chosen->device, &p.engine)) &&
      (sparse ? multiply_matrices : multiply_vectors)(chosen, &p) &&
      output_write(chosen->output ? chosen->output : "-", sparse ? write_matrix : write_y, &p.result);
  weft_matrix_destroy(p.matrix);
  weft_engine_destroy(p.engine);
  input_free(&p.a);
  input_free(&p.b);
  vectors_free(&p.x);
  arrays_free(&p.result);
  return ok;
}

const command multiply_command = {
    .name = "multiply",
    .arguments = "MATRIX [MATRIX]",
    .summary = "Write y = A x, or the sparse product of two matrices",
    .details = MATRIX_HELP,
    .least_inputs = 1,
    .most_inputs = 2,
    .options = {OPTION_X, OPTION_OUTPUT, OPTION_DEVICE, OPTION_PRECISION, OPTION_FORMAT, OPTION_SEED,
                OPTION_LAYOUT, OPTION_GATHER},
    .run = run,
};
