#include "formats/source.h"

#include <string.h>

#include "base/memory.h"

weft_status source_open(source *s, cursor *first) {
  TRY(ALLOCATE(s->buffers[0], s->capacity));
  TRY(ALLOCATE(s->buffers[1], s->capacity));
  TRY(source_next(s, first));
  text_skip_byte_order_mark(first);
  return first->at < first->end ? WEFT_OK : FAIL(WEFT_ERROR_FORMAT, "the file is empty");
}

void source_close(source *s) {
  free(s->buffers[0]);
  free(s->buffers[1]);
}

weft_status source_next(source *s, cursor *block) {
  s->turn = !s->turn;
  char *first = s->buffers[s->turn];
  const size_t carried = s->rest ? (size_t)(s->rest_end - s->rest) : 0;
  if (carried) memcpy(first, s->rest, carried);
  char *end = first + carried + stream_take(s->bytes, first + carried, s->capacity - carried);
  const bool full = end == first + s->capacity;
  s->ended = !full && !s->bytes->failure;
  if (s->ended && end > first && !is_line_end(end[-1])) *end++ = '\n';

  const char *cut = end;
  if (!s->ended && cut > first && cut[-1] == '\r') cut--; /* its LF may be still to come */
  while (cut > first && !is_line_end(cut[-1])) cut--;
  s->rest = cut;
  s->rest_end = end;
  block->at = first;
  block->end = cut;
  if (cut > first || s->ended) return WEFT_OK;
  return full ? FAIL(WEFT_ERROR_FORMAT, "the line is longer than %zu bytes", s->capacity)
              : stream_status(s->bytes);
}

weft_status source_next_line(source *s, cursor *t) {
  text_next_line(t);
  return t->at < t->end ? WEFT_OK : source_next(s, t);
}
