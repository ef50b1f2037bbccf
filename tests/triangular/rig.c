#include "rig.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool is_single(weft_type type) { return type == WEFT_F32 || type == WEFT_CF32; }

double epsilon_of(weft_type type) { return is_single(type) ? FLT_EPSILON : DBL_EPSILON; }

number rounded(weft_type type, number value) {
  if (type == WEFT_F32 || type == WEFT_F64) value = creal(value);
  return is_single(type) ? (float complex)value : value;
}

sample made_dominant(sample a) {
  sample made = {.rows = a.rows, .cols = a.cols};
  double *weights = test_allocate(a.rows, sizeof *weights);
  for (const sample_entry *e = a.entries; e < a.entries + a.nnz; e++) {
    weights[e->row] += cabs(e->value);
    weights[e->column] += cabs(e->value);
  }
  for (int64_t row = 0, k = 0; row < a.rows; row++) {
    sample_add(&made, row, row, (1 + weights[row]) * (1 + 0.25 * I));
    for (; k < a.nnz && a.entries[k].row == row; k++)
      sample_add(&made, row, a.entries[k].column, a.entries[k].value);
  }
  free(weights);
  sample_free(&a);
  return made;
}

sample sample_mesh(int64_t nx, int64_t ny, int64_t nz) {
  sample a = sample_stencil(nx, ny, nz, 1);
  sample_draw_values(&a, 0, GENERAL);
  return made_dominant(a);
}

sample sample_of_rows(int n, const double *values) {
  sample a = {.rows = n, .cols = n};
  for (int k = 0; k < n * n; k++)
    if (values[k] != 0) sample_add(&a, k / n, k % n, values[k]);
  return a;
}

/* Device memory is aligned only as a part is. */
buffer placed(weft_type type, const number *values, int64_t count) {
  buffer host = buffer_of_numbers(type, values, count);
  const buffer copy = buffer_new(gpu ? DEVICE : HOST, host.data, host.bytes, is_single(type) ? 4 : 8);
  buffer_free(&host);
  return copy;
}

number *fetched(const buffer *b, weft_type type) {
  number *values = test_allocate((int64_t)(b->bytes / weft_type_size(type)), sizeof *values);
  buffer host = buffer_new(HOST, NULL, b->bytes, 0);
  buffer_copy(&host, b);
  buffer_to_numbers(&host, type, values);
  buffer_free(&host);
  return values;
}

weft_status triangular_of(weft_type type, const sample *a, weft_triangular_options options,
                          weft_operator **made) {
  csr_arrays arrays = csr_arrays_new(&(setting){.type = type}, a, gpu ? DEVICE : HOST);
  const weft_status status = weft_triangular_from_csr(engine, &arrays.csr, &options, made);
  csr_arrays_free(&arrays);
  return status;
}

/* Plain CSR, which is the quickest to make on the emulator. */
static weft_operator *operator_of(weft_type type, const sample *a) {
  const weft_layout layout = gpu == EMULATED_GPU ? WEFT_LAYOUT_CSR : WEFT_LAYOUT_AUTO;
  trial t = trial_open(&(setting){.engine = engine, .type = type, .options.layout = layout}, a);
  weft_operator *made = NULL;
  CHECK_OK(weft_operator_from_matrix(engine, t.matrix, WEFT_OP_NONE, type, &made));
  trial_close(&t);
  return made;
}

weft_status incomplete_of(weft_type type, const sample *a, weft_incomplete_options options,
                          weft_operator **made) {
  weft_operator *matrix = operator_of(type, a);
  const weft_status status = weft_operator_incomplete(engine, matrix, &options, made);
  weft_operator_destroy(matrix);
  return status;
}

weft_status update_from(weft_operator *t, weft_type type, const sample *a) {
  weft_operator *matrix = operator_of(type, a);
  const weft_status status = weft_operator_update(engine, t, matrix);
  weft_operator_destroy(matrix);
  return status;
}

number *solved(const weft_operator *t, const number *b) {
  weft_operator_facts facts = {.type = WEFT_F64};
  if (!CHECK_OK(weft_operator_get_facts(t, &facts))) exit(EXIT_FAILURE);
  buffer in = placed(facts.type, b, facts.rows), out = placed(facts.type, b, facts.rows);
  CHECK_OK(weft_triangular_solve(engine, t, WEFT_COLUMN_MAJOR, 1, in.data, 0, out.data, 0));
  CHECK_OK(weft_engine_synchronize(engine));
  number *x = fetched(&out, facts.type);
  buffer_free(&in);
  buffer_free(&out);
  return x;
}

typedef struct {
  long double complex sum;
  double size;
  int terms;
} row_sum;

static void add_term(row_sum *row, number entry, number x) {
  row->sum += (long double complex)entry * x;
  row->size += cabs(entry) * cabs(x);
  row->terms++;
}

void check_solution(weft_type type, const sample *a, weft_triangular_options options, const number *b,
                    const number *x) {
  const bool transposed = options.op == WEFT_OP_TRANSPOSE || options.op == WEFT_OP_ADJOINT;
  const bool conjugated = options.op == WEFT_OP_ADJOINT || options.op == WEFT_OP_CONJUGATE;
  row_sum *rows = test_allocate(a->rows, sizeof *rows);
  for (const sample_entry *e = a->entries; e < a->entries + a->nnz; e++)
    if (e->row == e->column ? !options.unit_diagonal : (e->column > e->row) == options.upper)
      add_term(&rows[transposed ? e->column : e->row], rounded(type, conjugated ? conj(e->value) : e->value),
               x[transposed ? e->row : e->column]);
  for (int64_t i = 0; i < a->rows; i++) {
    if (options.unit_diagonal) add_term(&rows[i], 1, x[i]);
    add_term(&rows[i], -1, rounded(type, b[i]));
    const double bound = 2 * (rows[i].terms + 2) * epsilon_of(type) * rows[i].size;
    const double error = (double)cabsl(rows[i].sum);
    if (!CHECK_THAT(error <= bound && isfinite(bound), "row %ld is off by %g, past %g", (long)i, error,
                    bound))
      break;
  }
  free(rows);
}

void check_solves(const weft_operator *t, weft_type type, const sample *a, weft_triangular_options options) {
  number *b = vector_random(a->rows, 5), *x = solved(t, b), *again = solved(t, b);
  check_solution(type, a, options, b, x);
  CHECK(memcmp(x, again, (size_t)a->rows * sizeof *x) == 0); // NOLINT(*-memory-comparison,cert-*)
  free(b);
  free(x);
  free(again);
}

weft_triangular_facts facts_of(const weft_operator *t) {
  weft_triangular_facts facts = {0};
  CHECK_OK(weft_triangular_get_facts(t, &facts));
  return facts;
}
