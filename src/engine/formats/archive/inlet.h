/* Packed bytes on their way from a stream to zlib or libarchive, and the damage that is found in them. */
#ifndef WEFT_FORMATS_ARCHIVE_INLET_H
#define WEFT_FORMATS_ARCHIVE_INLET_H

#include "formats/archive/libraries.h"
#include "formats/stream.h"

enum { INLET_BYTES = 1 << 17, DAMAGE_BYTES = 256 };

/* The owner sets the first two fields and zeroes the others. */
typedef struct {
  stream *from;
  char *damage; /* a whole file's first, since the rest follows from it; empty if there is none */
  int64_t passed, passed_content; /* bytes: all, and up to the last that is not 0 */
  unsigned char *last;            /* block, which comes straight after the one before it if it is short */
  size_t last_length;
  unsigned char blocks[3 * INLET_BYTES];
} inlet;

/* libarchive's read callback, with an inlet for its context. */
la_ssize_t inlet_next(struct archive *unused, void *context, const void **block);

/* Reads on to the stream's end. */
void inlet_finish(inlet *f);

/* The last bytes, at least a block's if there are so many, once the stream has ended. */
unsigned char *inlet_tail(inlet *f, size_t *length);

/* The stream's failure, else the damage, else NULL. */
const char *inlet_fault(const inlet *f);

/* Each notes damage unless there has been a fault. The second takes libarchive's last error. */
void inlet_note_damage(inlet *f, const char *detail);
void inlet_note_error(inlet *f, struct archive *reader);

#endif
