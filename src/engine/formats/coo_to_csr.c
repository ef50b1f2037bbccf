/* Makes the CSR that a reader returns. */
#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "base/threads.h"
#include "cpu/csr/merge.h"
#include "cpu/csr/sort.h"
#include "cpu/csr/sort_rows.h"
#include "formats/coo.h"

enum { PARALLEL_ENTRIES = 1 << 16 };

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

static weft_status sort_list(coo *entries, csr_matrix *a, bool *has_duplicates) {
  const input_matrix input = {
      .size = {entries->rows, entries->cols},
      .nnz = entries->count,
      .along = {{.data = entries->row, .type = WEFT_I32}, {.data = entries->column, .type = WEFT_I32}},
      .values = entries->values,
      .type = entries->type,
      .symmetry = entries->symmetry};
  return host_sort_using_up(&input, &entries->column, &entries->values, a, has_duplicates);
}

static weft_status take_rows(coo *entries, csr_matrix *a, bool *has_duplicates) {
  *a = host_csr(entries->rows, entries->cols, entries->count, entries->type);
  a->offsets.data = entries->offsets;
  a->columns.data = entries->column;
  a->values = entries->values;
  *entries = (coo){0};
  const int threads = threads_if(a->nnz > PARALLEL_ENTRIES);
  row_shares shares = {.count = threads < MAX_SHARES ? threads : MAX_SHARES};
  for (int i = 0; i <= shares.count; i++) shares.first[i] = a->rows * i / shares.count;
  return sort_rows(a, a->values, value_size(a), &shares, has_duplicates);
}

weft_status coo_to_csr(coo *entries, weft_csr *csr) {
  weft_status status = WEFT_OK;
  csr_matrix a = {0};
  bool has_duplicates = false;
  TRY_OR_DONE((entries->offsets ? take_rows : sort_list)(entries, &a, &has_duplicates));
  if (has_duplicates) TRY_OR_DONE(merge(&a));
  status = hand_over(&a, csr);
done:
  csr_free(&a);
  return status;
}
