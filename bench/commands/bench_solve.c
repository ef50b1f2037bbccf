/* weft bench --solve */
#include <inttypes.h>
#include <math.h>

#include "commands/command.h"
#include "measure/solve.h"
#include "report/device.h"
#include "support/escape.h"
#include "support/output.h"

typedef struct {
  const char *name;
  char error[MESSAGE_BYTES]; /* empty if it was timed */
  solve_timing timing;
} solve_record;

typedef struct {
  testbed bed;
  peer_library library;
  name_list list;
  solve_record *records;
  int failed;
} solve_report;

static double iteration_ratio(const solve_timing *t) {
  return t->peer_microseconds / t->iteration_microseconds;
}

static double whole_ratio(const solve_timing *t) {
  return (double)t->iterations * t->peer_microseconds / t->whole_microseconds;
}

/* NaN if no matrix had a peer. */
static double mean_iteration_ratio(const solve_report *r) {
  double logarithms = 0, count = 0;
  for (const solve_record *one = r->records; one < r->records + r->list.count; one++)
    if (one->timing.best_peer) {
      logarithms += log(iteration_ratio(&one->timing));
      count++;
    }
  return count > 0 ? exp(logarithms / count) : NAN;
}

static void print_head(const solve_report *r, const char *asked, int width) {
  print_engine(&r->bed.facts, asked);
  printf("CG with b = 1 and no preconditioner");
  if (r->library.peers[0].name) printf(", beside one made of %s and cuBLAS", r->library.name);
  printf("\n\n%-*s%10s%11s%10s%14s%10s%11s%9s%7s%13s\n", width, "matrix", "rows", "iterations", "residual",
         "iteration us", "whole ms", "best peer", "peer us", "ratio", "whole ratio");
}

static void print_record(const solve_record *one, int width) {
  const solve_timing *t = &one->timing;
  const int taken = put_plain(stdout, one->name);
  printf("%*s%10" PRId64 "%11" PRId64 "%10.1e%14.2f%10.2f", width > taken ? width - taken : 0, "",
         t->facts.rows, t->iterations, t->relative_residual, t->iteration_microseconds,
         t->whole_microseconds / 1e3);
  if (t->best_peer)
    printf("%11s%9.2f%7.2f%13.2f", t->best_peer, t->peer_microseconds, iteration_ratio(t), whole_ratio(t));
  printf("\n");
  (void)fflush(stdout);
}

static void json_timing(json *j, const solve_timing *t) {
  json_integer(j, "rows", t->facts.rows);
  json_integer(j, "nnz", t->facts.nnz);
  json_text(j, "precision", weft_type_name(t->facts.value_type));
  json_text(j, "layout", weft_layout_name(t->facts.layout));
  json_integer(j, "iterations", t->iterations);
  json_number(j, "relative_residual", t->relative_residual);
  json_number(j, "iteration_us", t->iteration_microseconds);
  json_number(j, "whole_us", t->whole_microseconds);
  json_text(j, "best_peer", t->best_peer);
  json_number(j, "best_peer_iteration_us", t->peer_microseconds);
  json_number(j, "ratio", iteration_ratio(t));
  json_number(j, "whole_ratio", whole_ratio(t));
}

static bool write_json(FILE *out, const void *content) {
  const solve_report *r = content;
  json j = {.out = out};
  json_open(&j, NULL, '{');
  json_device(&j, "device", &r->bed.facts.device);
  json_text(&j, "peers", r->library.peers[0].name ? r->library.name : NULL);
  json_open(&j, "results", '[');
  for (const solve_record *one = r->records; one < r->records + r->list.count; one++) {
    json_open(&j, NULL, '{');
    json_text(&j, "name", one->name);
    if (one->error[0])
      json_text(&j, "error", one->error);
    else
      json_timing(&j, &one->timing);
    json_close(&j, '}');
  }
  json_close(&j, ']');
  json_number(&j, "geomean_ratio", mean_iteration_ratio(r));
  json_close(&j, '}');
  return true;
}

static bool bench_one(const solve_report *r, const settings *chosen, int i) {
  solve_record *one = &r->records[i];
  input matrix = {0};
  progress("[%d/%d] solving %s", i + 1, r->list.count, one->name);
  const bool ok = input_load(one->name, &chosen->input, &matrix) &&
                  (time_solve(&r->bed, &r->library, one->name, &matrix.csr, &chosen->matrix,
                              chosen->solve.rtol, &one->timing) ||
                   FAIL("%s: %s", one->name, last_failure()));
  input_free(&matrix);
  progress_clear();
  return ok;
}

static bool bench_all(solve_report *r, const settings *chosen) {
  const int width = name_list_width(&r->list);
  if (r->bed.platform->is_gpu && !r->bed.platform->open_peers(&(bench_call){.columns = 1}, &r->library))
    complain("%s; timing Weft alone, without a ratio", last_failure());
  if (prints_text(chosen)) print_head(r, chosen->device, width);
  for (int i = 0; i < r->list.count; i++) {
    solve_record *one = &r->records[i];
    one->name = r->list.names[i];
    if (!bench_one(r, chosen, i)) {
      (void)snprintf(one->error, sizeof one->error, "%s", last_failure());
      complain("%s", one->error);
      r->failed++;
    } else if (prints_text(chosen)) {
      print_record(one, width);
    }
  }
  if (prints_text(chosen) && !isnan(mean_iteration_ratio(r)))
    printf("\ngeometric mean of the iterations' ratios: %.2f\n", mean_iteration_ratio(r));
  return output_write(chosen->json, write_json, r);
}

bool bench_solves(const settings *chosen) {
  solve_report r = {.list = chosen->matrices};
  const bool ok = ALLOCATE(r.records, r.list.count) && testbed_open(chosen->device, &r.bed) &&
                  bench_all(&r, chosen) && (r.failed == 0 || FAIL("%d of %d failed", r.failed, r.list.count));
  testbed_close(&r.bed);
  free(r.records);
  return ok;
}
