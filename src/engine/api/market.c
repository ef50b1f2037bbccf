#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "api/arguments.h"
#include "cpu/csr/check.h"
#include "formats/market_write.h"
#include "formats/read.h"

/* Large enough to keep many threads busy, and small enough to stay in a cache. */
enum { BLOCK_BYTES = 4 << 20 };

static weft_status check_options(const weft_market_options *options) {
  TRY(RESERVED_IS_ZERO(options));
  if (options->value_type && !precision_of(options->value_type))
    return FAIL(WEFT_ERROR_ARGUMENT, "value_type is %d, not a precision", (int)options->value_type);
  if (!weft_format_name(options->format))
    return FAIL(WEFT_ERROR_ARGUMENT, "format is %d, not a weft_format", (int)options->format);
  if (options->memory_limit < 0) return FAIL(WEFT_ERROR_ARGUMENT, "memory_limit is negative");
  return WEFT_OK;
}

weft_status weft_market_read_from(weft_read_callback *read, void *context, const char *name,
                                  const weft_market_options *options, weft_market *matrix) {
  static const weft_market_options defaults;
  TRY(REQUIRED(matrix));
  *matrix = (weft_market){0};
  TRY(REQUIRED(read));
  TRY(REQUIRED(name));
  if (!options) options = &defaults;
  TRY(check_options(options));
  return read_matrix(&(stream){.read = read, .context = context}, name, options, BLOCK_BYTES, matrix);
}

static int64_t read_file(void *file, void *buffer, size_t capacity, const char **reason) {
  const size_t got = fread(buffer, 1, capacity, file);
  if (!ferror(file)) return (int64_t)got;
  *reason = strerror(errno);
  return -1;
}

weft_status weft_market_read(const char *path, const weft_market_options *options, weft_market *matrix) {
  TRY(REQUIRED(matrix));
  *matrix = (weft_market){0};
  TRY(REQUIRED(path));
  FILE *file = fopen(path, "rbe");
  if (!file) return FAIL(WEFT_ERROR_IO, "%s: %s", path, strerror(errno));
  const weft_status status = weft_market_read_from(read_file, file, path, options, matrix);
  (void)fclose(file);
  return status;
}

void weft_market_free(weft_market *matrix) {
  if (!matrix) return;
  free((void *)matrix->csr.row_offsets);
  free((void *)matrix->csr.columns);
  free((void *)matrix->csr.values);
  *matrix = (weft_market){0};
}

weft_status weft_market_write(FILE *file, const weft_csr *csr) {
  weft_csr checked;
  TRY(REQUIRED(file));
  TRY(check_csr(csr, &checked));
  TRY(check_csr_on_host(&checked));
  TRY(csr_check(&checked));
  return market_write(file, &checked);
}

weft_status weft_market_write_array(FILE *file, int64_t rows, int64_t cols, weft_type value_type,
                                    const void *values) {
  weft_csr shape;
  TRY(REQUIRED(file));
  TRY(check_csr(&(weft_csr){.rows = rows, .cols = cols, .values = values, .value_type = value_type}, &shape));
  if (rows && cols) TRY(REQUIRED(values));
  TRY(check_on_host("values", values));
  return market_write_array(file, rows, cols, shape.value_type, values);
}
