/* A libFuzzer target; docs/files.md has the command. The last byte chooses the options. Beyond not crashing,
 * the reader must give valid CSR that survives writing, or a failure, and either alike for any size of block.
 */
#include "fuzz.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cpu/csr/check.h"
#include "formats/coo.h"
#include "reading.h"

/* Text keeps no NaN's payload. */
static bool has_nan(const weft_csr *a) {
  for (int64_t k = 0; k < a->nnz * parts_of(a->value_type); k++)
    if (isnan(part_at(a->values, a->value_type, k))) return true;
  return false;
}

/* Where a failure's line follows from the size of the blocks. */
static bool depends_on_blocks(weft_status status) {
  return status == WEFT_ERROR_MEMORY || (status && strstr(weft_last_error(), "line is longer"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size-- == 0) return 0;
  const int choice = data[size];
  const weft_market_options options = {.value_type = choice & 4 ? WEFT_F32 + (choice & 3) : WEFT_TYPE_DEFAULT,
                                       .format = choice >> 6,
                                       .memory_limit = 1 << 20};
  weft_market whole, split;
  char message[2048] = "";
  const weft_status status = read_bytes((const char *)data, size, size + 1, options, &whole);
  const bool exempt = depends_on_blocks(status);
  if (status) (void)snprintf(message, sizeof message, "%s", weft_last_error());
  const weft_status again = read_bytes((const char *)data, size, 88 + (choice >> 3 & 7), options, &split);

  if (!status && (csr_check(&whole.csr) || !(has_nan(&whole.csr) || survives_writing(&whole.csr)))) abort();
  /* Damage is reported in place of a line that is too long. */
  const bool both_damaged = again && strstr(message, "damaged") && strstr(weft_last_error(), "damaged");
  if (!exempt && !both_damaged && !depends_on_blocks(again) &&
      (again != status ||
       !(status ? strcmp(message, weft_last_error()) == 0 : same_matrix(&whole.csr, &split.csr))))
    abort();
  weft_market_free(&whole);
  weft_market_free(&split);
  return 0;
}
