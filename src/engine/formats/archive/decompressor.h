/* A stream with gzip, bzip2, xz or zstd undone. Their checksums come last, so the bytes can be trusted only
 * once it has ended. */
#ifndef WEFT_FORMATS_ARCHIVE_DECOMPRESSOR_H
#define WEFT_FORMATS_ARCHIVE_DECOMPRESSOR_H

#include "formats/archive/inlet.h"
#include "formats/content.h"

typedef struct {
  stream bytes; /* what comes out */
  struct archive *filter;
  z_stream gzip;
  bool between_streams, ended;
  inlet in;
} decompressor;

/* Close it even if this fails. NULL is nothing to close. */
weft_status decompressor_open(stream *from, content kind, char *damage, decompressor **opened);
void decompressor_close(decompressor *d);

#endif
