#include "reading.h"

#include <stdlib.h>
#include <string.h>

#include "formats/read.h"

typedef struct {
  const char *at;
  size_t left;
} span;

static int64_t read_span(void *context, void *buffer, size_t capacity, const char **reason) {
  (void)reason;
  span *s = context;
  const size_t count = s->left < capacity ? s->left : (capacity + 1) / 2;
  memcpy(buffer, s->at, count);
  s->at += count;
  s->left -= count;
  return (int64_t)count;
}

weft_status read_bytes(const char *bytes, size_t count, size_t block_bytes, weft_market_options options,
                       weft_market *matrix) {
  span s = {bytes, count};
  *matrix = (weft_market){0};
  return read_matrix(&(stream){.read = read_span, .context = &s}, "test", &options, block_bytes, matrix);
}

weft_status read_text(const char *text, weft_market_options options, weft_market *matrix) {
  return read_bytes(text, strlen(text), 1 << 17, options, matrix);
}

bool same_matrix(const weft_csr *a, const weft_csr *b) {
  return a->rows == b->rows && a->cols == b->cols && a->nnz == b->nnz && a->value_type == b->value_type &&
         memcmp(a->row_offsets, b->row_offsets, (a->rows + 1) * sizeof(int32_t)) == 0 &&
         memcmp(a->columns, b->columns, a->nnz * sizeof(int32_t)) == 0 &&
         memcmp(a->values, b->values, a->nnz * weft_type_size(a->value_type)) == 0;
}

bool survives_writing(const weft_csr *a) {
  char *written = NULL;
  size_t bytes = 0;
  weft_market again = {0};
  FILE *file = open_memstream(&written, &bytes);
  const bool same =
      file && weft_market_write(file, a) == WEFT_OK &&
      read_text(written, (weft_market_options){.value_type = a->value_type}, &again) == WEFT_OK &&
      same_matrix(a, &again.csr);
  if (file) (void)fclose(file);
  free(written);
  weft_market_free(&again);
  return same;
}
