#include "report/report.h"

#include <math.h>
#include <string.h>

#include "support/escape.h"
#include "support/values.h"

void report_derive(const report *r, result *one) {
  const timing *t = &one->timing;
  const weft_matrix_facts *f = &t->facts;
  const double moved = (double)f->bytes +
                       (double)(f->rows + f->cols) * r->call.columns * (double)weft_type_size(f->value_type);
  one->gflops =
      (is_complex(f->value_type) ? 8 : 2) * (double)f->nnz * r->call.columns / t->microseconds / 1e3;
  one->bytes_per_nonzero = (double)f->bytes / (double)f->nnz;
  one->bandwidth_share = 1e6 * moved / t->microseconds / r->bandwidth;

  one->peer_microseconds = NAN;
  for (int i = 0; i < MAX_PEERS; i++) {
    one->peer_microseconds = fmin(one->peer_microseconds, t->peer_microseconds[i]);
    if (one->peer_microseconds == t->peer_microseconds[i]) one->best_peer = r->library.peers[i].name;
  }
  const double saved = one->peer_microseconds - t->microseconds;
  one->ratio = one->peer_microseconds / t->microseconds;
  one->repaid_after = saved <= 0 ? INFINITY : ceil(t->setup_microseconds / saved);
}

bool report_sum_up(report *r) {
  double *repaid = NULL, logarithms = 0;
  if (!ALLOCATE(repaid, r->count)) return false;
  r->worst_ratio = NAN;
  for (const result *one = r->results; one < r->results + r->count; one++) {
    r->failed += one->error[0] != '\0';
    if (!one->best_peer) continue;
    repaid[r->compared++] = one->repaid_after;
    logarithms += log(one->ratio);
    r->worst_ratio = fmin(r->worst_ratio, one->ratio);
  }
  r->geomean = r->compared ? exp(logarithms / r->compared) : NAN;
  r->median_repaid_after = ceil(median(repaid, r->compared));
  free(repaid);
  return true;
}

figure as_count(double count) {
  if (!isfinite(count)) return isnan(count) ? (figure){"-"} : (figure){"never"};
  char digits[24];
  (void)snprintf(digits, sizeof digits, "%.0f", count);
  figure f = {""};
  for (size_t i = 0, length = strlen(digits), used = 0; i < length; i++) {
    if (i && (length - i) % 3 == 0) f.text[used++] = ',';
    f.text[used++] = digits[i];
  }
  return f;
}

figure as_measure(double value) {
  if (!(value < 100)) return as_count(value);
  figure f;
  (void)snprintf(f.text, sizeof f.text, "%.*f", value < 0.1 ? 3 : value < 10 ? 2 : 1, value);
  return f;
}

#define COLUMNS "%12s %9s %8s %6s %6s %10s  %-9s %9s %6s %9s\n"

void report_print_head(const report *r, int width) {
  printf("%s, %s; memory bandwidth %s GB/s, measured", call_in_words(&r->call).text, timing_name(&r->call),
         as_measure(r->bandwidth / 1e9).text);
  if (r->library.name[0]) printf("; ratios are against %s", r->library.name);
  printf("\n\n%-*s" COLUMNS, width, "matrix", "non-zeros", "time us", "GFLOP/s", "B/nnz", "% bw", "set-up ms",
         "best peer", "peer us", "ratio", "repaid in");
}

void report_print_result(const result *one, int width) {
  const timing *t = &one->timing;
  const int used = put_plain(stdout, one->name);
  if (used > width) printf("\n");
  printf("%*s" COLUMNS, used > width ? width : width - used, "", as_count((double)t->facts.nnz).text,
         as_measure(t->microseconds).text, as_measure(one->gflops).text,
         as_measure(one->bytes_per_nonzero).text, as_count(100 * one->bandwidth_share).text,
         as_measure(t->setup_microseconds / 1e3).text, one->best_peer ? one->best_peer : "-",
         as_measure(one->peer_microseconds).text, as_measure(one->ratio).text,
         as_count(one->repaid_after).text);
  printf("  %s", weft_type_name(t->facts.value_type));
  if (t->facts.layout) printf(", %s", weft_layout_name(t->facts.layout));
  if (t->facts.gather) printf(", %s gather", weft_gather_name(t->facts.gather));
  printf("; %s; %s\n", t->facts.encoding, t->facts.reason);
  if (isnan(t->update_microseconds)) return;
  printf("  new values take %s us, or %s of the peer's multiplies\n", as_measure(t->update_microseconds).text,
         as_measure(t->update_microseconds / one->peer_microseconds).text);
}

void report_print_summary(const report *r) {
  if (!r->compared) return;
  printf("\ngeomean ratio %.2f over %d %s, worst %.2f; ", r->geomean, r->compared,
         r->compared == 1 ? "matrix" : "matrices", r->worst_ratio);
  if (isinf(r->median_repaid_after))
    printf("the set-up is never repaid");
  else
    printf("the set-up is repaid in %s multiplies", as_count(r->median_repaid_after).text);
  printf("%s\n", r->compared == 1 ? "" : " (median)");
}
