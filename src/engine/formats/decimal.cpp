#include "formats/decimal.h"

#include <charconv>

template <typename Real>
static const char *read_as(const char *first, const char *last, double *value) {
  Real number = 0;
  const std::from_chars_result result = std::from_chars(first, last, number);
  *value = number;
  return result.ec == std::errc() ? result.ptr : nullptr;
}

const char *decimal_read(const char *first, const char *last, bool single, double *value) {
  return single ? read_as<float>(first, last, value) : read_as<double>(first, last, value);
}

char *decimal_write(char *first, double value) {
  return std::to_chars(first, first + DECIMAL_BYTES, value).ptr;
}

char *decimal_write_integer(char *first, int64_t value) {
  return std::to_chars(first, first + DECIMAL_BYTES, value).ptr;
}
