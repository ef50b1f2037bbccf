/* A counting sort that moves one array at a time, so that only one ever has two copies. */
#include "cpu/csr/unfold.h"

#include "base/memory.h"

typedef struct {
  const csr_matrix *a;
  const uint16_t *highs;
  int64_t digits;
  int64_t *starts, *next; /* for each high digit */
} unfolding;

static weft_status find_starts(unfolding *u) {
  TRY(ALLOCATE_ZEROED(u->starts, u->digits + 1));
  for (int64_t k = 0; k < u->a->nnz; k++) u->starts[u->highs[k] + 1]++;
  for (int64_t digit = 0; digit < u->digits; digit++) u->starts[digit + 1] += u->starts[digit];
  return ALLOCATE(u->next, u->digits);
}

static weft_status begin_array(const unfolding *u, size_t size, void **array) {
  memcpy(u->next, u->starts, (size_t)u->digits * sizeof *u->next);
  return host_allocate_scattered(u->a->nnz, size, array);
}

static weft_status move_array(const unfolding *u, size_t size, void **array) {
  if (!*array) return WEFT_OK;
  void *to = NULL;
  TRY(begin_array(u, size, &to));
  const char *from = *array;
  const uint16_t *highs = u->highs;
  int64_t *next = u->next;
  for (int64_t k = 0, nnz = u->a->nnz; k < nnz; k++)
    copy_value((char *)to + next[highs[k]]++ * size, from + k * size, size);
  host_give_back(*array, u->a->nnz, size);
  *array = to;
  return WEFT_OK;
}

static weft_status list_rows(const unfolding *u, index_array *offsets) {
  void *list = NULL;
  TRY(begin_array(u, sizeof(int32_t), &list));
  for (int64_t low = 0, k = 0; low < u->a->rows; low++)
    for (const int64_t end = host_offsets(u->a)[low + 1]; k < end; k++)
      ((int32_t *)list)[u->next[u->highs[k]]++] = (int32_t)(u->highs[k] * u->a->rows + low);
  free(offsets->data);
  *offsets = (index_array){.data = list};
  return WEFT_OK;
}

weft_status host_unfold(csr_matrix *a, const uint16_t *highs, int64_t rows) {
  weft_status status = WEFT_OK;
  unfolding u = {.a = a, .highs = highs, .digits = (rows + a->rows - 1) / a->rows};
  TRY_OR_DONE(find_starts(&u));
  TRY_OR_DONE(move_array(&u, value_size(a), &a->values));
  TRY_OR_DONE(move_array(&u, sizeof(int64_t), &a->origins.data));
  TRY_OR_DONE(move_array(&u, sizeof(int32_t), &a->columns.data));
  TRY_OR_DONE(list_rows(&u, &a->offsets));
  a->rows = rows;
  a->lists_rows = true;
done:
  free(u.starts);
  free(u.next);
  return status;
}
