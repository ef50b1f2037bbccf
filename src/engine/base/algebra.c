#include "base/algebra.h"

#include <inttypes.h>

#include "base/error.h"

weft_status check_product_size(const product_work *work, int64_t entries) {
  if (entries <= work->most_entries) return WEFT_OK;
  return FAIL(WEFT_ERROR_MEMORY,
              "the product has at least %" PRId64 " entries, and the device's memory holds %" PRId64, entries,
              work->most_entries);
}

weft_status fault_outside_pattern(int64_t row) {
  return FAIL(WEFT_ERROR_ARGUMENT,
              "row %" PRId64 " of the product, counting from 0, has an entry that the given pattern lacks",
              row);
}
