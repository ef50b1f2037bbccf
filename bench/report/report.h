/* What `bench` has measured, and the four ways of writing it. A figure that does not exist is NaN. */
#ifndef WEFT_BENCH_REPORT_H
#define WEFT_BENCH_REPORT_H

#include "measure/spmv.h"
#include "report/picture.h"

typedef struct {
  const char *name;
  char error[MESSAGE_BYTES]; /* if this is not empty, the rest is unset */
  timing timing;
  picture picture;
  double gflops, bytes_per_nonzero, bandwidth_share;
  const char *best_peer; /* or NULL */
  double peer_microseconds, ratio;
  double repaid_after; /* multiplies; infinite if Weft is not the faster */
} result;

typedef struct {
  weft_engine_facts engine;
  double bandwidth; /* bytes a second */
  bench_call call;
  peer_library library;
  result *results;
  int count, failed;
  int compared; /* the results with a ratio, which the next three sum up */
  double geomean, worst_ratio, median_repaid_after;
} report;

/* Works out a result's figures from its timing. */
void report_derive(const report *r, result *one);
bool report_sum_up(report *r);

/* Numbers for people: "1,234,567"; three or more significant digits; "never". NaN is "-". */
typedef struct {
  char text[40];
} figure;
figure as_count(double count);
figure as_measure(double value);

/* `width` is that of the column of names. */
void report_print_head(const report *r, int width);
void report_print_result(const result *one, int width);
void report_print_summary(const report *r);

/* Each is an output_writer of a report. */
bool report_write_json(FILE *out, const void *content);
bool report_write_csv(FILE *out, const void *content);
bool report_write_html(FILE *out, const void *content);

#endif
