#include <inttypes.h>
#include <unistd.h>

#include "formats/market.h"

static weft_status check_shape(const coo *entries, int64_t count, double memory_limit) {
  const double needed = coo_peak_bytes(entries, count);
  if (needed <= memory_limit) return WEFT_OK;
  return FAIL(WEFT_ERROR_MEMORY,
              "a %" PRId64 " x %" PRId64 " matrix is too large: with its vectors it needs %.3g GB of memory, "
              "and there is %.3g GB",
              entries->rows, entries->cols, needed / 1e9, memory_limit / 1e9);
}

/* An array lists its values column by column, and only the lower triangle if it has a symmetry. */
static void position_array(coo *entries) {
  const bool general = entries->symmetry == WEFT_SYMMETRY_GENERAL;
  const int below = entries->symmetry == WEFT_SYMMETRY_SKEW;
  for (int64_t column = 0, k = 0; k < entries->count; column++)
    for (int64_t row = general ? 0 : column + below; row < entries->rows; row++, k++) {
      entries->row[k] = (int32_t)row;
      entries->column[k] = (int32_t)column;
    }
}

static int64_t count_nodes(const coo *edges) {
  int32_t last = 0;
  for (int64_t k = 0; k < edges->count; k++) {
    if (edges->row[k] > last) last = edges->row[k];
    if (edges->column[k] > last) last = edges->column[k];
  }
  return (int64_t)last + 1;
}

static weft_status read_list(source *s, cursor *t, const weft_market_options *options, coo *entries) {
  const double memory_limit = options->memory_limit
                                  ? (double)options->memory_limit
                                  : (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
  const bool edges = options->format == WEFT_FORMAT_EDGES;
  market_header header = {0};
  TRY(edges ? edges_read_header(s, t, &header) : market_read_header(s, t, &header));
  entries->type = options->value_type ? options->value_type : header.numbers == 2 ? WEFT_CF64 : WEFT_F64;
  entries->symmetry = header.symmetry;
  if (!edges) {
    entries->rows = header.rows;
    entries->cols = header.cols;
    TRY(check_shape(entries, header.listing == LISTING_ARRAY ? header.entries : 0, memory_limit));
  }
  TRY(market_read_entries(s, t, &header, memory_limit, entries));
  if (header.listing == LISTING_ARRAY) position_array(entries);
  if (edges) entries->rows = entries->cols = count_nodes(entries);
  return check_shape(entries, entries->count, memory_limit);
}

weft_status market_read(source s, const char *name, const weft_market_options *options, weft_market *matrix) {
  coo entries = {0};
  cursor t = {.line = 1};
  weft_status status = source_open(&s);
  if (status == WEFT_OK) status = read_list(&s, &t, options, &entries);
  source_close(&s);
  if (status != WEFT_OK) {
    error_set("%s: line %" PRId64 ": %s", name, t.line, weft_last_error());
  } else {
    status = coo_to_csr(&entries, &matrix->csr);
    if (status == WEFT_OK)
      matrix->symmetry = entries.symmetry;
    else
      error_set("%s: %s", name, weft_last_error());
  }
  coo_free(&entries);
  return status;
}
