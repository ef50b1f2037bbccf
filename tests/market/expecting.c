#include "expecting.h"

#include <string.h>

#include "cpu/csr/read.h"

static void draw(const weft_csr *a, char *out) {
  const double *values = a->values;
  *out = '\0';
  for (int64_t row = 0; row < a->rows; row++) {
    int64_t k = csr_row_start(a, row);
    for (int column = 0; column < a->cols; column++) {
      out = stpcpy(out, column ? " " : "");
      const bool stored = k < csr_row_start(a, row + 1) && csr_column(a, k) == column;
      if (!stored)
        out = stpcpy(out, ".");
      else if (a->value_type == WEFT_F64)
        out += sprintf(out, "%g", values[k]);
      else
        out += sprintf(out, "%g%+gi", values[2 * k], values[2 * k + 1] + 0);
      k += stored;
    }
    out = stpcpy(out, ";");
  }
}

/* The block sizes put a boundary at every byte of a short file's entries. */
void expect_with(weft_market_options options, const char *file, const char *want) {
  for (size_t block = 72; block < 150; block++) {
    weft_market m;
    char got[256] = "";
    if (CHECK_OK(read_bytes(file, strlen(file), block, options, &m))) draw(&m.csr, got);
    weft_market_free(&m);
    if (!CHECK_THAT(strcmp(got, want) == 0, "in blocks of %zu, got %s, expected %s, from\n%s", block, got,
                    want, file))
      return;
  }
}

void expect(const char *file, const char *want) { expect_with((weft_market_options){0}, file, want); }

void refuse_with(weft_market_options options, weft_status status, const char *file, int line,
                 const char *cause) {
  char place[32];
  (void)snprintf(place, sizeof place, "test: line %d: ", line);
  for (size_t block = 72; block < 150; block++) {
    weft_market m;
    const bool refused =
        CHECK_FAILS(read_bytes(file, strlen(file), block, options, &m), status, cause) &&
        CHECK_THAT(strstr(weft_last_error(), place), "%s is not at line %d", weft_last_error(), line) &&
        CHECK(!m.csr.values);
    weft_market_free(&m);
    if (!refused) return;
  }
}

void refuse(const char *file, int line, const char *cause) {
  refuse_with((weft_market_options){0}, WEFT_ERROR_FORMAT, file, line, cause);
}
