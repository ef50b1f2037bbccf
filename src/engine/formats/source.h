/* Turns a stream of bytes into blocks of whole lines. */
#ifndef WEFT_FORMATS_SOURCE_H
#define WEFT_FORMATS_SOURCE_H

#include "formats/stream.h"
#include "formats/text.h"

typedef struct {
  stream *bytes;
  size_t capacity; /* of a block, and so the limit of a line */
  char *buffers[2];
  int turn;
  const char *rest, *rest_end; /* the unfinished line after the last block */
  bool ended;
} source;

/* The caller has set the first two fields and zeroed the others. Close it even if this fails. `first` gets
 * the first block, from after any byte order mark. */
weft_status source_open(source *s, cursor *first);
void source_close(source *s);

/* Points `block` at the next lines, or at none when the stream has ended, and leaves its line number. A
 * block stays valid during the next call, so that one can be parsed while the other is read. */
weft_status source_next(source *s, cursor *block);

/* After this, only the end of the stream leaves the cursor at the end of its block. */
weft_status source_next_line(source *s, cursor *t);

#endif
