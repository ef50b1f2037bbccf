/* Turns a stream of bytes into blocks of whole lines. */
#ifndef WEFT_FORMATS_SOURCE_H
#define WEFT_FORMATS_SOURCE_H

#include <weft/market.h>

#include "formats/text.h"

typedef struct {
  weft_read_callback *read;
  void *context;
  size_t capacity; /* of a block, and so the limit of a line */
  char *buffers[2];
  int turn;
  const char *rest, *rest_end; /* the unfinished line after the last block */
  bool ended;
  const char *failure; /* kept back until the lines before it have been handed out */
} source;

/* The caller has set the first three fields and zeroed the others. Close it even if this fails. */
weft_status source_open(source *s);
void source_close(source *s);

/* Points `block` at the next lines, or at none when the stream has ended, and leaves its line number. A
 * block stays valid during the next call, so that one can be parsed while the other is read. */
weft_status source_next(source *s, cursor *block);

#endif
