#include "report/solution.h"

#include <inttypes.h>

#include "report/device.h"

static bool is_factorisation(const weft_solver_facts *s) {
  return s->preconditioner == WEFT_PRECONDITIONER_ILU || s->preconditioner == WEFT_PRECONDITIONER_IC;
}

/* Only one of the two is not zero. */
static int64_t triangle_levels(const weft_triangular_facts *t) { return t->lower_levels + t->upper_levels; }

static void print_method(FILE *out, const solution_report *r) {
  const weft_solver_facts *s = &r->solver;
  fprintf(out, "method      %s, preconditioner %s", weft_method_name(s->method),
          weft_preconditioner_name(s->preconditioner));
  if (is_factorisation(s)) fprintf(out, "(%d)", s->fill);
  if (s->shift != 0) fprintf(out, " shifted by %.3g", s->shift);
  fprintf(out, ", %s on %s\n", weft_type_name(r->type), r->engine.device.id);
  if (s->reason[0]) fprintf(out, "reason      %s\n", s->reason);
  for (int i = 0; i < s->levels; i++)
    fprintf(out, "level %-6d%" PRId64 " rows, %" PRId64 " non-zeros\n", i, s->level_rows[i], s->level_nnz[i]);
  fprintf(out, "memory      %.3g MB for the preconditioner, %.3g MB for the method\n", (double)s->bytes / 1e6,
          (double)s->workspace_bytes / 1e6);
  fprintf(out, "outcome     %s\n", weft_outcome_name(r->result.outcome));
  fprintf(out, "iterations  %" PRId64, r->result.iterations);
  if (r->right_hand_sides > 1) fprintf(out, " in all, for %" PRId64 " right-hand sides", r->right_hand_sides);
  fprintf(out, "\nresidual    %.3e, or %.3e of |b|%s\n", r->result.residual, r->result.relative_residual,
          r->right_hand_sides > 1 ? ", at most" : "");
}

void solution_print(FILE *out, const solution_report *r) {
  if (r->triangle)
    fprintf(out, "method      substitution with the %s triangle, %s on %s\nlevels      %" PRId64 "\n",
            r->triangle, weft_type_name(r->type), r->engine.device.id, triangle_levels(&r->triangle_facts));
  else
    print_method(out, r);
  fprintf(out, "time        %.3f ms, of which set-up %.3f ms\n", 1e3 * r->seconds, 1e3 * r->setup_seconds);
}

static void json_method(json *j, const solution_report *r) {
  const weft_solver_facts *s = &r->solver;
  json_text(j, "method", weft_method_name(s->method));
  json_text(j, "preconditioner", weft_preconditioner_name(s->preconditioner));
  json_text(j, "reason", s->reason);
  if (is_factorisation(s)) {
    json_integer(j, "fill", s->fill);
    json_number(j, "shift", s->shift);
  }
  json_open(j, "levels", '[');
  for (int i = 0; i < s->levels; i++) {
    json_open(j, NULL, '{');
    json_integer(j, "rows", s->level_rows[i]);
    json_integer(j, "nnz", s->level_nnz[i]);
    json_close(j, '}');
  }
  json_close(j, ']');
  json_integer(j, "preconditioner_bytes", s->bytes);
  json_integer(j, "workspace_bytes", s->workspace_bytes);
  json_text(j, "outcome", weft_outcome_name(r->result.outcome));
  json_integer(j, "iterations", r->result.iterations);
  json_number(j, "residual", r->result.residual);
  json_number(j, "relative_residual", r->result.relative_residual);
}

bool solution_write_json(FILE *out, const void *report) {
  const solution_report *r = report;
  json j = {.out = out};
  json_open(&j, NULL, '{');
  json_device(&j, "device", &r->engine.device);
  json_text(&j, "precision", weft_type_name(r->type));
  json_integer(&j, "right_hand_sides", r->right_hand_sides);
  if (r->triangle) {
    json_text(&j, "triangle", r->triangle);
    json_integer(&j, "triangle_levels", triangle_levels(&r->triangle_facts));
  } else {
    json_method(&j, r);
  }
  json_number(&j, "time_us", 1e6 * r->seconds);
  json_number(&j, "setup_us", 1e6 * r->setup_seconds);
  json_close(&j, '}');
  return true;
}
