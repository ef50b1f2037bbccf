#include "commands/command.h"
#include "report/device.h"
#include "report/report.h"
#include "support/output.h"

static bool bench_one(const testbed *t, const settings *chosen, const report *r, int i) {
  result *one = &r->results[i];
  input matrix = {0};
  progress("[%d/%d] loading %s", i + 1, r->count, one->name);
  bool ok = input_load(one->name, &chosen->input, &matrix);
  if (ok) {
    progress("[%d/%d] timing %s", i + 1, r->count, one->name);
    ok = time_spmv(t, &r->library, one->name, &matrix.csr, &r->call, &chosen->matrix, &one->timing) ||
         FAIL("%s: %s", one->name, last_failure());
  }
  if (ok) report_derive(r, one);
  if (ok && chosen->html) picture_draw(&matrix.csr, PICTURE_SIDE, &one->picture);
  input_free(&matrix);
  progress_clear();
  return ok;
}

static bool bench_all(const testbed *t, const settings *chosen, report *r) {
  const name_list *list = &chosen->matrices;
  const int width = name_list_width(list);
  r->engine = t->facts;
  r->count = list->count;
  r->call = chosen->call;
  r->call.back_to_back |= !t->platform->is_gpu;
  if (!t->platform->open_peers(&r->call, &r->library))
    complain("%s; timing Weft alone, without a ratio", last_failure());
  if (prints_text(chosen)) {
    print_engine(&r->engine, chosen->device);
    report_print_head(r, width);
  }
  for (int i = 0; i < r->count; i++) {
    result *one = &r->results[i];
    one->name = list->names[i];
    if (!bench_one(t, chosen, r, i)) {
      (void)snprintf(one->error, sizeof one->error, "%s", last_failure());
      complain("%s", one->error);
    } else if (prints_text(chosen)) {
      report_print_result(one, width);
      (void)fflush(stdout);
    }
  }
  if (!report_sum_up(r)) return false;
  if (prints_text(chosen)) report_print_summary(r);
  return true;
}

static bool run(const settings *chosen) {
  if (chosen->times_solves) return bench_solves(chosen);
  testbed t = {0};
  report r = {0};
  const bool ok = ALLOCATE(r.results, chosen->matrices.count) && testbed_open(chosen->device, &t) &&
                  t.platform->bandwidth(&r.bandwidth) && bench_all(&t, chosen, &r) &&
                  output_write(chosen->json, report_write_json, &r) &&
                  output_write(chosen->csv, report_write_csv, &r) &&
                  output_write(chosen->html, report_write_html, &r) &&
                  (r.failed == 0 || FAIL("%d of %d failed", r.failed, r.count));
  testbed_close(&t);
  free(r.results);
  return ok;
}

const command bench_command = {
    .name = "bench",
    .arguments = "MATRIX|FOLDER...",
    .summary = "Validate and time a multiply against cuSPARSE or a plain loop",
    .details = MATRIX_HELP " A bad one is reported, the rest are timed, and the exit status is a failure.",
    .argument_kind = MATRICES_OR_FOLDERS,
    .least_inputs = 1,
    .most_inputs = INT_MAX,
    .options = {OPTION_DEVICE, OPTION_PRECISION, OPTION_FORMAT, OPTION_SEED, OPTION_LAYOUT, OPTION_GATHER,
                OPTION_OP, OPTION_COLUMNS, OPTION_ORDER, OPTION_SDDMM, OPTION_UPDATABLE, OPTION_TRANSIENT,
                OPTION_BACK_TO_BACK, OPTION_SOLVE, OPTION_RTOL, OPTION_JSON, OPTION_CSV, OPTION_HTML},
    .run = run,
};
