/* JSON and CSV, which have the same fields. */
#include <math.h>

#include "report/device.h"
#include "report/report.h"
#include "support/escape.h"

/* A field is a number unless it has text. */
typedef struct {
  const char *key;
  double number;
  const char *text;
} field;

enum { FIELDS = 23 };

typedef struct {
  field fields[FIELDS];
} record;

static record record_of(const report *r, const result *one) {
  const timing *t = &one->timing;
  const weft_matrix_facts *f = &t->facts;
  return (record){{{"rows", (double)f->rows, NULL},
                   {"cols", (double)f->cols, NULL},
                   {"nnz", (double)f->nnz, NULL},
                   {"precision", NAN, weft_type_name(f->value_type)},
                   {"op", NAN, r->call.sampled ? "sddmm" : op_name(r->call.op)},
                   {"columns", r->call.columns, NULL},
                   {"order", NAN, order_name(r->call.order)},
                   {"time_us", t->microseconds, NULL},
                   {"gflops", one->gflops, NULL},
                   {"bytes_per_nnz", one->bytes_per_nonzero, NULL},
                   {"bandwidth_share", one->bandwidth_share, NULL},
                   {"setup_us", t->setup_microseconds, NULL},
                   {"update_us", t->update_microseconds, NULL},
                   {"best_peer", NAN, one->best_peer},
                   {"best_peer_us", one->peer_microseconds, NULL},
                   {"ratio", one->ratio, NULL},
                   {"repaid_after", one->repaid_after, NULL},
                   {"layout", NAN, weft_layout_name(f->layout)},
                   {"gather", NAN, f->gather ? weft_gather_name(f->gather) : NULL},
                   {"values_per_thread", f->values_per_thread, NULL},
                   {"groups", (double)f->groups, NULL},
                   {"encoding", NAN, f->encoding},
                   {"reason", NAN, f->reason}}};
}

static void json_figures(json *j, const report *r, const result *one) {
  const record figures = record_of(r, one);
  for (const field *f = figures.fields; f < figures.fields + FIELDS; f++) {
    if (f->text)
      json_text(j, f->key, f->text);
    else
      json_number(j, f->key, f->number);
  }
  json_open(j, "peers_us", '{');
  for (int i = 0; i < MAX_PEERS; i++)
    if (!isnan(one->timing.peer_microseconds[i]))
      json_number(j, r->library.peers[i].name, one->timing.peer_microseconds[i]);
  json_close(j, '}');
}

bool report_write_json(FILE *out, const void *content) {
  const report *r = content;
  json j = {.out = out};
  json_open(&j, NULL, '{');
  json_text(&j, "weft", weft_version());
  json_device(&j, "device", &r->engine.device);
  json_number(&j, "bandwidth_gb_per_s", r->bandwidth / 1e9);
  json_text(&j, "peers", r->library.name[0] ? r->library.name : NULL);
  json_text(&j, "timing", timing_name(&r->call));
  json_open(&j, "results", '[');
  for (const result *one = r->results; one < r->results + r->count; one++) {
    json_open(&j, NULL, '{');
    json_text(&j, "name", one->name);
    if (one->error[0])
      json_text(&j, "error", one->error);
    else
      json_figures(&j, r, one);
    json_close(&j, '}');
  }
  json_close(&j, ']');
  json_integer(&j, "failed", r->failed);
  json_number(&j, "geomean_ratio", r->geomean);
  json_number(&j, "worst_ratio", r->worst_ratio);
  json_number(&j, "median_repaid_after", r->median_repaid_after);
  json_close(&j, '}');
  return true;
}

static void put_cell(FILE *out, field f) {
  fputs(",", out);
  if (f.text)
    put_csv(out, f.text);
  else if (isfinite(f.number))
    fprintf(out, JSON_NUMBER, f.number);
}

static void put_row(FILE *out, const report *r, const result *one) {
  const record figures = record_of(r, one);
  const field blank = {.number = NAN};
  put_csv(out, one->name);
  put_cell(out, (field){.text = r->engine.device.name});
  for (int i = 0; i < FIELDS; i++) put_cell(out, one->error[0] ? blank : figures.fields[i]);
  for (int i = 0; i < MAX_PEERS && r->library.peers[i].name; i++)
    put_cell(out, one->error[0] ? blank : (field){.number = one->timing.peer_microseconds[i]});
  put_cell(out, one->error[0] ? (field){.text = one->error} : blank);
  fputs("\n", out);
}

bool report_write_csv(FILE *out, const void *content) {
  const report *r = content;
  const record keys = record_of(r, r->results);
  fputs("name,device", out);
  for (int i = 0; i < FIELDS; i++) fprintf(out, ",%s", keys.fields[i].key);
  for (int i = 0; i < MAX_PEERS && r->library.peers[i].name; i++)
    fprintf(out, ",%s_us", r->library.peers[i].name);
  fputs(",error\n", out);
  for (int i = 0; i < r->count; i++) put_row(out, r, &r->results[i]);
  return true;
}
