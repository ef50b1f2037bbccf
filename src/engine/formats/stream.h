/* Bytes from a callback, whose next few can be looked at before they are taken. */
#ifndef WEFT_FORMATS_STREAM_H
#define WEFT_FORMATS_STREAM_H

#include <stdbool.h>
#include <weft/market.h>

#include "base/error.h"

enum { LOOK_BYTES = 4096 };

/* The owner sets the first two fields and zeroes the others. */
typedef struct {
  weft_read_callback *read;
  void *context;
  bool ended;
  const char *failure; /* the bytes before it are still handed out */
  size_t held;
  char ahead[LOOK_BYTES + 1]; /* a line end follows those held, so that they can be scanned as text */
} stream;

/* Fills `ahead`, as far as the stream goes. */
void stream_look(stream *s);

/* Returns fewer than `count` bytes only at the end or at a failure. */
size_t stream_take(stream *s, void *buffer, size_t count);

/* WEFT_ERROR_IO if the stream has failed. */
weft_status stream_status(const stream *s);

/* All `count` bytes, or a failure that says `what` was being read. */
weft_status stream_need(stream *s, void *buffer, size_t count, const char *what);

/* Reads to the end, where any checksum is. */
weft_status stream_finish(stream *s);

#endif
