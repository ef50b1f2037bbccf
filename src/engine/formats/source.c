#include "formats/source.h"

#include <string.h>

#include "base/memory.h"

weft_status source_open(source *s) {
  TRY(ALLOCATE(s->buffers[0], s->capacity));
  return ALLOCATE(s->buffers[1], s->capacity);
}

void source_close(source *s) {
  free(s->buffers[0]);
  free(s->buffers[1]);
}

/* Returns the end of what was read, which is short of `limit` once the stream has ended. */
static char *fill(source *s, char *end, const char *limit) {
  while (end < limit && !s->ended && !s->failure) {
    const char *reason = NULL;
    const int64_t got = s->read(s->context, end, (size_t)(limit - end), &reason);
    if (got < 0 || got > limit - end)
      s->failure = reason ? reason : "the read failed";
    else if (got == 0)
      s->ended = true;
    else
      end += got;
  }
  return end;
}

weft_status source_next(source *s, cursor *block) {
  s->turn = !s->turn;
  char *first = s->buffers[s->turn];
  const size_t carried = s->rest ? (size_t)(s->rest_end - s->rest) : 0;
  if (carried) memcpy(first, s->rest, carried);
  char *end = fill(s, first + carried, first + s->capacity);
  if (s->ended && end > first && !is_line_end(end[-1])) *end++ = '\n';

  const char *cut = end;
  if (!s->ended && cut > first && cut[-1] == '\r') cut--; /* its LF may be still to come */
  while (cut > first && !is_line_end(cut[-1])) cut--;
  s->rest = cut;
  s->rest_end = end;
  block->at = first;
  block->end = cut;
  if (cut > first || s->ended) return WEFT_OK;
  if (s->failure) return FAIL(WEFT_ERROR_IO, "cannot read on: %s", s->failure);
  return FAIL(WEFT_ERROR_FORMAT, "the line is longer than %zu bytes", s->capacity);
}
