#include "input/input.h"

#include "input/generate.h"

bool input_load(const char *name, const input_options *options, input *matrix) {
  *matrix = (input){.generated = is_generated(name)};
  if (matrix->generated)
    return generate(name, options->precision ? options->precision : WEFT_F64, options->seed, &matrix->csr) ||
           FAIL("%s: %s", name, last_failure());

  weft_market read = {0};
  const bool ok = file_read(
      name, &(weft_market_options){.value_type = options->precision, .format = options->format}, &read);
  matrix->csr = read.csr;
  matrix->stored = read.symmetry;
  return ok;
}

void input_free(input *matrix) {
  if (matrix->generated)
    generated_free(&matrix->csr);
  else
    weft_market_free(&(weft_market){.csr = matrix->csr});
  *matrix = (input){0};
}
