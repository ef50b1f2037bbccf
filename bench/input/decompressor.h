/* A file's bytes, with gzip, bzip2, xz or zstd undone. Their checksums come last, so the bytes can be trusted
 * only once a read has returned 0. */
#ifndef WEFT_BENCH_DECOMPRESSOR_H
#define WEFT_BENCH_DECOMPRESSOR_H

#include <archive.h>
#include <zlib.h>

#include "support/failure.h"

typedef struct {
  int descriptor;
  gzFile gzip;
  struct archive *filters;
  int64_t passed, passed_content; /* bytes from gzip to the filters: all, and up to the last that is not 0 */
  bool started, ended;
  char fault[MESSAGE_BYTES]; /* the first one, since the others follow from it; empty if there is none */
  char buffer[1 << 18];
} decompressor;

/* `path` may be "-". On failure it returns NULL, and the message is the cause alone. */
decompressor *decompressor_open(const char *path);
void decompressor_close(decompressor *d);

/* Points `block` at the next bytes and returns how many: 0 at the end, and -1 from the first fault on. */
int64_t decompressor_read(decompressor *d, const void **block);

/* Whether what has been read was compressed. */
bool decompressor_is_in_use(const decompressor *d);

/* Each sets the fault unless there is one, and returns -1. The second takes libarchive's last error. */
int decompressor_note_damage(decompressor *d, const char *detail);
int decompressor_note_error(decompressor *d, struct archive *archive);

#endif
