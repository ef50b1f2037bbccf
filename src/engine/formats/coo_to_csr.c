/* Makes the CSR that a reader returns. */
#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "cpu/csr/merge.h"
#include "cpu/csr/sort.h"
#include "formats/coo.h"

static weft_status merge(csr_matrix *a) {
  int64_t overflow[2] = {-1, -1};
  host_merge(a, NULL, overflow);
  if (overflow[0] < 0) return WEFT_OK;
  return FAIL(WEFT_ERROR_FORMAT, "the sum of the entries at (%" PRId64 ", %" PRId64 ") is too large for %s",
              overflow[0] + 1, overflow[1] + 1, weft_type_name(a->type));
}

/* In place, so through memcpy: the two types may not alias. */
static void narrow_offsets(csr_matrix *a) {
  for (int64_t row = 0; row <= a->rows; row++) {
    const int32_t offset = (int32_t)host_offsets(a)[row];
    memcpy((char *)a->offsets.data + row * sizeof offset, &offset, sizeof offset);
  }
  a->offsets.is_64 = false;
}

static weft_status hand_over(csr_matrix *a, weft_csr *csr) {
  if (a->nnz <= INT32_MAX) narrow_offsets(a);
  TRY(resize_array(&a->offsets.data, a->rows + 1, indices_bytes(&a->offsets, 1)));
  TRY(resize_array(&a->columns.data, a->nnz, sizeof(int32_t)));
  TRY(resize_array(&a->values, a->nnz, value_size(a)));
  *csr = csr_as_public(a);
  *a = csr_view_of(a);
  return WEFT_OK;
}

weft_status coo_to_csr(coo *entries, weft_csr *csr) {
  weft_status status = WEFT_OK;
  const input_matrix input = {
      .size = {entries->rows, entries->cols},
      .nnz = entries->count,
      .along = {{.data = entries->row, .type = WEFT_I32}, {.data = entries->column, .type = WEFT_I32}},
      .values = entries->values,
      .type = entries->type,
      .symmetry = entries->symmetry};
  csr_matrix a = {0};
  bool has_duplicates = false;
  TRY_OR_DONE(host_sort_using_up(&input, &entries->column, &entries->values, &a, &has_duplicates));
  if (has_duplicates) TRY_OR_DONE(merge(&a));
  status = hand_over(&a, csr);
done:
  csr_free(&a);
  return status;
}
