#include <inttypes.h>

#include "commands/command.h"
#include "report/picture.h"
#include "report/statistics.h"
#include "support/escape.h"
#include "support/json.h"
#include "support/output.h"

enum { TERMINAL_SIDE = 24 };

typedef struct {
  const char *name;
  input matrix;
  statistics found;
} description;

static void print_rule(int cells) {
  printf("  +");
  for (int j = 0; j < cells; j++) printf("--");
  printf("+\n");
}

/* Two characters make a square cell. */
static void print_picture(const weft_csr *a) {
  static const char *const shades[PICTURE_SHADES + 1] = {"  ", "..", "::", "**", "##"};
  picture p;
  picture_draw(a, TERMINAL_SIDE, &p);
  print_rule(p.width);
  for (int i = 0; i < p.height; i++) {
    printf("  |");
    for (int j = 0; j < p.width; j++) printf("%s", shades[p.shade[i][j]]);
    printf("|\n");
  }
  print_rule(p.width);
}

static void print_description(const description *d) {
  const weft_csr *a = &d->matrix.csr;
  const statistics *s = &d->found;
  put_plain(stdout, d->name);
  printf("\n  shape        %" PRId64 " x %" PRId64 "\n", a->rows, a->cols);
  printf("  non-zeros    %" PRId64 "\n", a->nnz);
  printf("  symmetry     %s", s->symmetry);
  if (!d->matrix.generated && strcmp(s->symmetry, weft_symmetry_name(d->matrix.stored)) != 0)
    printf(" (stored as %s)", weft_symmetry_name(d->matrix.stored));
  printf("\n  row lengths  %" PRId64 " to %" PRId64 ", median %" PRId64
         ", mean %.2f, standard deviation %.2f\n",
         s->shortest, s->longest, s->median, s->mean, s->deviation);
  printf("  empty rows   %" PRId64 "\n", s->empty_rows);
  printf("  bandwidth    %" PRId64 "\n", s->bandwidth);
  const bool more = s->distinct_values > MOST_DISTINCT;
  printf("  values       %s, %s%" PRId64 " distinct", weft_type_name(a->value_type), more ? "over " : "",
         s->distinct_values - more);
  if (s->zeros) printf(", %" PRId64 " stored as zero", s->zeros);
  if (s->not_finite) printf(", %" PRId64 " infinite or NaN", s->not_finite);
  printf("\n");
  if (a->nnz) print_picture(a);
}

static bool write_json(FILE *out, const void *content) {
  const description *d = content;
  const weft_csr *a = &d->matrix.csr;
  const statistics *s = &d->found;
  json j = {.out = out};
  json_open(&j, NULL, '{');
  json_text(&j, "name", d->name);
  json_integer(&j, "rows", a->rows);
  json_integer(&j, "cols", a->cols);
  json_integer(&j, "nnz", a->nnz);
  json_text(&j, "precision", weft_type_name(a->value_type));
  json_text(&j, "symmetry", s->symmetry);
  json_text(&j, "stored_as", weft_symmetry_name(d->matrix.stored));
  json_open(&j, "row_lengths", '{');
  json_integer(&j, "min", s->shortest);
  json_integer(&j, "median", s->median);
  json_integer(&j, "max", s->longest);
  json_number(&j, "mean", s->mean);
  json_number(&j, "deviation", s->deviation);
  json_close(&j, '}');
  json_integer(&j, "empty_rows", s->empty_rows);
  json_integer(&j, "bandwidth", s->bandwidth);
  json_integer(&j, s->distinct_values > MOST_DISTINCT ? "distinct_values_at_least" : "distinct_values",
               s->distinct_values);
  json_integer(&j, "zeros", s->zeros);
  json_integer(&j, "not_finite", s->not_finite);
  json_close(&j, '}');
  return true;
}

static bool run(const settings *chosen) {
  description d = {.name = chosen->inputs[0]};
  bool ok = input_load(d.name, &chosen->input, &d.matrix) && statistics_measure(&d.matrix.csr, &d.found);
  if (ok && prints_text(chosen)) print_description(&d);
  ok = ok && output_write(chosen->json, write_json, &d);
  input_free(&d.matrix);
  return ok;
}

const command info_command = {
    .name = "info",
    .arguments = "MATRIX",
    .summary = "Describe a matrix and draw its pattern",
    .details = MATRIX_HELP,
    .least_inputs = 1,
    .most_inputs = 1,
    .options = {OPTION_PRECISION, OPTION_FORMAT, OPTION_SEED, OPTION_JSON},
    .run = run,
};
