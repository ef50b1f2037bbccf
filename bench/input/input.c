#include "input/input.h"

#include <errno.h>
#include <unistd.h>

#include "input/generate.h"
#include "support/output.h"
#include "support/values.h"

static int64_t read_standard_input(void *unused, void *buffer, size_t capacity, const char **reason) {
  (void)unused;
  const ssize_t got = read(STDIN_FILENO, buffer, capacity);
  if (got < 0) *reason = strerror(errno);
  return got;
}

bool input_load(const char *name, const input_options *options, input *matrix) {
  *matrix = (input){.generated = is_generated(name)};
  if (matrix->generated)
    return generate(name, options->precision ? options->precision : WEFT_F64, options->seed, &matrix->csr) ||
           FAIL("%s: %s", name, last_failure());

  const weft_market_options asked = {.value_type = options->precision, .format = options->format};
  weft_market file = {0};
  const bool ok = succeeded(is_standard_stream(name) ? weft_market_read_from(read_standard_input, NULL,
                                                                             "standard input", &asked, &file)
                                                     : weft_market_read(name, &asked, &file));
  matrix->csr = file.csr;
  matrix->dense = file.dense;
  matrix->stored = file.symmetry;
  return ok;
}

void input_free(input *matrix) {
  if (matrix->generated)
    arrays_free(&matrix->csr);
  else
    weft_market_free(&(weft_market){.csr = matrix->csr});
  *matrix = (input){0};
}
