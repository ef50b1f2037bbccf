#include <inttypes.h>

#include "commands/command.h"
#include "measure/verify.h"
#include "report/device.h"
#include "support/escape.h"
#include "support/output.h"

typedef struct {
  weft_matrix_facts facts;
  double worst_error;
  char error[MESSAGE_BYTES]; /* empty if the matrix passed */
} finding;

typedef struct {
  weft_engine *engine;
  weft_engine_facts facts;
  name_list list;
  finding *findings;
} checks;

typedef struct {
  weft_engine *engine;
  const weft_csr *a;
  weft_matrix *matrix;
  void *x, *y_before, *y, *y_again;
} trial;

static bool multiply(const trial *t, double complex alpha, double complex beta, void *y) {
  const weft_type type = t->a->value_type;
  const scalar typed_alpha = make_scalar(type, alpha), typed_beta = make_scalar(type, beta);
  if (beta == 0)
    poison(y, type, t->a->rows);
  else
    memcpy(y, t->y_before, t->a->rows * weft_type_size(type));
  return succeeded(weft_spmv(t->engine, WEFT_OP_NONE, &typed_alpha, t->matrix, t->x, &typed_beta, y));
}

static bool try_product(const trial *t, double complex alpha, double complex beta, double *worst_error) {
  return multiply(t, alpha, beta, t->y) && verify(t->a, alpha, t->x, beta, t->y_before, t->y, worst_error) &&
         multiply(t, alpha, beta, t->y_again) &&
         (memcmp(t->y, t->y_again, t->a->rows * weft_type_size(t->a->value_type)) == 0 ||
          FAIL("NOT REPEATABLE: the same multiply gave other bits"));
}

static bool try_matrix(weft_engine *engine, const weft_csr *a, const weft_matrix_options *options,
                       finding *f) {
  if (!has_room_for(a, 2, 3)) return false;
  trial t = {.engine = engine,
             .a = a,
             .x = random_vector(a->value_type, a->cols, 1),
             .y_before = random_vector(a->value_type, a->rows, 2),
             .y = allocate(a->rows, weft_type_size(a->value_type)),
             .y_again = allocate(a->rows, weft_type_size(a->value_type))};
  const bool ok = t.x && t.y_before && t.y && t.y_again &&
                  succeeded(weft_matrix_from_csr(engine, a, options, &t.matrix)) &&
                  succeeded(weft_matrix_get_facts(t.matrix, &f->facts)) &&
                  try_product(&t, 1, 0, &f->worst_error) &&
                  try_product(&t, -2 + I, 0.5 - 0.25 * I, &f->worst_error);
  weft_matrix_destroy(t.matrix);
  free(t.x);
  free(t.y_before);
  free(t.y);
  free(t.y_again);
  return ok;
}

static bool check_one(const checks *c, int i, const settings *chosen) {
  const char *name = c->list.names[i];
  finding *f = &c->findings[i];
  input matrix = {0};
  progress("[%d/%d] %s", i + 1, c->list.count, name);
  const bool ok =
      input_load(name, &chosen->input, &matrix) &&
      (try_matrix(c->engine, &matrix.csr, &chosen->matrix, f) || FAIL("%s: %s", name, last_failure()));
  input_free(&matrix);
  progress_clear();
  if (!ok) {
    (void)snprintf(f->error, sizeof f->error, "%s", last_failure());
    complain("%s", f->error);
  } else if (prints_text(chosen)) {
    printf("ok  ");
    put_plain(stdout, name);
    printf(": %" PRId64 " x %" PRId64 ", %" PRId64 " non-zeros, %s, %s; worst error %.2f of its bound\n",
           f->facts.rows, f->facts.cols, f->facts.nnz, weft_type_name(f->facts.value_type),
           weft_layout_name(f->facts.layout), f->worst_error);
  }
  return ok;
}

static bool write_json(FILE *out, const void *content) {
  const checks *c = content;
  json j = {.out = out};
  json_open(&j, NULL, '{');
  json_device(&j, "device", &c->facts.device);
  json_open(&j, "results", '[');
  for (int i = 0; i < c->list.count; i++) {
    const finding *f = &c->findings[i];
    json_open(&j, NULL, '{');
    json_text(&j, "name", c->list.names[i]);
    json_boolean(&j, "ok", !f->error[0]);
    if (f->error[0]) json_text(&j, "error", f->error);
    if (f->facts.value_type) {
      json_integer(&j, "nnz", f->facts.nnz);
      json_text(&j, "precision", weft_type_name(f->facts.value_type));
      json_text(&j, "layout", weft_layout_name(f->facts.layout));
      json_number(&j, "worst_error", f->worst_error);
    }
    json_close(&j, '}');
  }
  json_close(&j, ']');
  json_close(&j, '}');
  return true;
}

static bool check_all(const checks *c, const settings *chosen) {
  if (prints_text(chosen)) print_engine(&c->facts, chosen->device);
  int failed = 0;
  for (int i = 0; i < c->list.count; i++) failed += !check_one(c, i, chosen);
  return output_write(chosen->json, write_json, c) &&
         (failed == 0 || FAIL("%d of %d failed", failed, c->list.count));
}

static bool run(const settings *chosen) {
  checks c = {.list = chosen->matrices};
  const bool ok = ALLOCATE(c.findings, c.list.count) &&
                  succeeded(weft_engine_create(chosen->device, &c.engine)) &&
                  succeeded(weft_engine_get_facts(c.engine, &c.facts)) && check_all(&c, chosen);
  weft_engine_destroy(c.engine);
  free(c.findings);
  return ok;
}

const command check_command = {
    .name = "check",
    .arguments = "MATRIX|FOLDER...",
    .summary = "Compare a device's products with a plain reference",
    .details = MATRIX_HELP " Any mismatch gives a failing exit status.",
    .argument_kind = MATRICES_OR_FOLDERS,
    .least_inputs = 1,
    .most_inputs = INT_MAX,
    .options = {OPTION_DEVICE, OPTION_PRECISION, OPTION_FORMAT, OPTION_SEED, OPTION_LAYOUT, OPTION_GATHER,
                OPTION_JSON},
    .run = run,
};
