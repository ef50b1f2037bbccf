#include "formats/stream.h"

#include <string.h>

static size_t fetch(stream *s, char *buffer, size_t count) {
  size_t filled = 0;
  while (filled < count && !s->ended && !s->failure) {
    const char *reason = NULL;
    const int64_t got = s->read(s->context, buffer + filled, count - filled, &reason);
    if (got < 0 || (size_t)got > count - filled)
      s->failure = reason ? reason : "the read failed";
    else if (got == 0)
      s->ended = true;
    else
      filled += (size_t)got;
  }
  return filled;
}

void stream_look(stream *s) {
  s->held += fetch(s, s->ahead + s->held, LOOK_BYTES - s->held);
  s->ahead[s->held] = '\n';
}

size_t stream_take(stream *s, void *buffer, size_t count) {
  const size_t ready = count < s->held ? count : s->held;
  memcpy(buffer, s->ahead, ready);
  s->held -= ready;
  memmove(s->ahead, s->ahead + ready, s->held);
  return ready + fetch(s, (char *)buffer + ready, count - ready);
}

weft_status stream_status(const stream *s) {
  return s->failure ? FAIL(WEFT_ERROR_IO, "cannot read on: %s", s->failure) : WEFT_OK;
}

weft_status stream_need(stream *s, void *buffer, size_t count, const char *what) {
  if (stream_take(s, buffer, count) == count) return WEFT_OK;
  TRY(stream_status(s));
  return FAIL(WEFT_ERROR_FORMAT, "the file is cut short: it ends in its %s", what);
}

weft_status stream_finish(stream *s) {
  s->held = 0;
  while (fetch(s, s->ahead, LOOK_BYTES)) continue;
  return stream_status(s);
}
