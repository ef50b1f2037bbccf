#include "formats/market_write.h"

#include <errno.h>
#include <string.h>

#include "base/error.h"
#include "cpu/csr/read.h"
#include "formats/decimal.h"

/* Two indices and two parts, each with the byte that follows it. */
enum { LINE_BYTES = 4 * (DECIMAL_BYTES + 1) };

typedef struct {
  FILE *stream;
  char *at;
  char buffer[1 << 14];
} writer;

static weft_status flush(writer *w) {
  const size_t bytes = (size_t)(w->at - w->buffer);
  w->at = w->buffer;
  if (fwrite(w->buffer, 1, bytes, w->stream) == bytes && fflush(w->stream) == 0) return WEFT_OK;
  return FAIL(WEFT_ERROR_IO, "cannot write: %s", strerror(errno));
}

static void put_integer(writer *w, int64_t number, char then) {
  w->at = decimal_write_integer(w->at, number);
  *w->at++ = then;
}

/* Ends the line. A float is written as the double that it equals, so it reads back exactly as either. */
static weft_status put_value(writer *w, const void *values, weft_type type, int64_t position) {
  const int parts = parts_of(type);
  for (int part = 0; part < parts; part++) {
    w->at = decimal_write(w->at, values ? part_at(values, type, position * parts + part) : !part);
    *w->at++ = part + 1 < parts ? ' ' : '\n';
  }
  return w->buffer + sizeof w->buffer - w->at < LINE_BYTES ? flush(w) : WEFT_OK;
}

static void put_banner(writer *w, const char *format, weft_type type) {
  w->at = stpcpy(stpcpy(w->buffer, "%%MatrixMarket matrix "), format);
  w->at = stpcpy(w->at, parts_of(type) == 2 ? " complex general\n" : " real general\n");
}

weft_status market_write(FILE *stream, const weft_csr *csr) {
  writer w = {.stream = stream};
  put_banner(&w, "coordinate", csr->value_type);
  put_integer(&w, csr->rows, ' ');
  put_integer(&w, csr->cols, ' ');
  put_integer(&w, csr->nnz, '\n');
  for (int64_t row = 0; row < csr->rows; row++)
    for (int64_t k = csr_row_start(csr, row); k < csr_row_start(csr, row + 1); k++) {
      put_integer(&w, row + 1, ' ');
      put_integer(&w, csr_column(csr, k) + 1, ' ');
      TRY(put_value(&w, csr->values, csr->value_type, k));
    }
  return flush(&w);
}

weft_status market_write_array(FILE *stream, int64_t rows, int64_t cols, weft_type type, const void *values) {
  writer w = {.stream = stream};
  put_banner(&w, "array", type);
  put_integer(&w, rows, ' ');
  put_integer(&w, cols, '\n');
  for (int64_t k = 0; k < rows * cols; k++) TRY(put_value(&w, values, type, k));
  return flush(&w);
}
