/* One page that needs no other file and runs no script. */
#include <math.h>

#include "report/device.h"
#include "report/report.h"
#include "support/escape.h"

static const char style[] = {
#include "page_css.inc"
    0};

static void put_element(FILE *out, const char *before, const char *text, const char *after) {
  fputs(before, out);
  put_html(out, text);
  fputs(after, out);
}

static void put_figure(FILE *out, const char *label, figure value, const char *unit) {
  fprintf(out, "<div><dt>%s</dt><dd>%s%s</dd></div>\n", label, value.text, unit);
}

static void put_repaid(FILE *out, const char *label, double multiplies) {
  put_figure(out, label, as_count(multiplies), isfinite(multiplies) ? " multiplies" : "");
}

static void put_header(FILE *out, const report *r) {
  const weft_device_facts *d = &r->engine.device;
  put_element(out, "<header>\n<h1>Weft on ", d->name, "</h1>\n");
  put_element(out, "<p>", call_in_words(&r->call).text, "</p>\n");
  fprintf(out, "<p>Sparse matrix times vector with Weft %s", weft_version());
  if (d->kind == WEFT_DEVICE_CPU)
    fprintf(out, " on %d thread%s", d->multiprocessors, plural(d->multiprocessors));
  if (r->library.name[0]) put_element(out, ", against ", r->library.name, "");
  fprintf(out, ". Measured memory bandwidth: %s&nbsp;GB/s.</p>\n<dl>\n", as_measure(r->bandwidth / 1e9).text);
  if (r->compared) {
    put_figure(out, "Geomean speed-up", as_measure(r->geomean), "&times;");
    put_figure(out, "Worst", as_measure(r->worst_ratio), "&times;");
    put_repaid(out, "Set-up repaid, median", r->median_repaid_after);
  }
  put_figure(out, "Timed", as_count(r->count - r->failed), "");
  if (r->failed) put_figure(out, "Failed", as_count(r->failed), "");
  fputs("</dl>\n</header>\n", out);
}

/* A path for each shade, of a rectangle for each run of cells. */
static void put_picture(FILE *out, const picture *p) {
  fprintf(out,
          "<svg viewBox=\"0 0 %d %d\" overflow=\"visible\" role=\"img\" aria-label=\"Pattern of the "
          "non-zeros\">\n",
          p->width, p->height);
  for (int shade = 1; shade <= PICTURE_SHADES; shade++) {
    fprintf(out, "<path opacity=\"%.2f\" d=\"M0 0", pow((double)shade / PICTURE_SHADES, 1.2));
    for (int i = 0; i < p->height; i++)
      for (int j = 0, run = 0; j <= p->width; j++) {
        const bool shaded = j < p->width && p->shade[i][j] == shade;
        if (!shaded && run) fprintf(out, "M%d %dh-%dv1h%dz", j, i, run, run);
        run = shaded ? run + 1 : 0;
      }
    fputs("\"/>\n", out);
  }
  fprintf(out, "<rect width=\"%d\" height=\"%d\"/>\n</svg>\n", p->width, p->height);
}

static void put_bar(FILE *out, const char *row, const char *name, double microseconds, double longest) {
  fprintf(
      out,
      "<%s><th scope=\"row\">%s</th><td><div style=\"width:%.1f%%\"></div></td><td>%s &micro;s</td></tr>\n",
      row, name, 100 * microseconds / longest, as_measure(microseconds).text);
}

static void put_bars(FILE *out, const report *r, const timing *t) {
  double longest = t->microseconds;
  for (int i = 0; i < MAX_PEERS; i++) longest = fmax(longest, t->peer_microseconds[i]);
  fputs("<table aria-label=\"Time of one multiply\">\n", out);
  put_bar(out, "tr class=\"weft\"", "Weft", t->microseconds, longest);
  for (int i = 0; i < MAX_PEERS; i++)
    if (!isnan(t->peer_microseconds[i]))
      put_bar(out, "tr", r->library.peers[i].name, t->peer_microseconds[i], longest);
  fputs("</table>\n", out);
}

static void put_measurements(FILE *out, const report *r, const result *one) {
  const weft_matrix_facts *f = &one->timing.facts;
  fprintf(out, "<p>%s &times; %s, %s non-zeros, %s</p>\n", as_count((double)f->rows).text,
          as_count((double)f->cols).text, as_count((double)f->nnz).text, weft_type_name(f->value_type));
  put_bars(out, r, &one->timing);
  fputs("<dl>\n", out);
  if (one->best_peer) put_figure(out, "Speed-up", as_measure(one->ratio), "&times;");
  put_figure(out, "GFLOP/s", as_measure(one->gflops), "");
  put_figure(out, "Bytes a non-zero", as_measure(one->bytes_per_nonzero), "");
  put_figure(out, "Of bandwidth", as_count(100 * one->bandwidth_share), "%");
  put_figure(out, "Set-up", as_measure(one->timing.setup_microseconds / 1e3), " ms");
  if (one->best_peer) put_repaid(out, "Repaid", one->repaid_after);
  fprintf(out, "</dl>\n<p class=\"note\">Layout: %s", weft_layout_name(f->layout));
  put_element(out, "; ", f->encoding, "; ");
  put_element(out, "", f->reason, "</p>\n");
}

bool report_write_html(FILE *out, const void *content) {
  const report *r = content;
  put_element(out,
              "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
              "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<title>Weft on ",
              r->engine.device.name, "</title>\n");
  fprintf(out, "<style>\n%s</style>\n", style);
  put_header(out, r);
  for (const result *one = r->results; one < r->results + r->count; one++) {
    fputs("<section>\n", out);
    if (!one->error[0]) put_picture(out, &one->picture);
    put_element(out, "<div>\n<h2>", one->name, "</h2>\n");
    if (one->error[0])
      put_element(out, "<p class=\"error\">", one->error, "</p>\n");
    else
      put_measurements(out, r, one);
    fputs("</div>\n</section>\n", out);
  }
  fprintf(
      out,
      "<footer><p>Bars are the time of one multiply %s, so shorter is better: the median of five interleaved "
      "rounds. "
      "Every result was validated. The speed-up is over the fastest peer. A matrix that fits in a cache can "
      "exceed the memory's bandwidth.</p></footer>\n</html>\n",
      timing_name(&r->call));
  return true;
}
