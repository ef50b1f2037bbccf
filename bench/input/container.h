/* The members of a tar or zip archive, in turn. Any other file is an archive of one member. */
#ifndef WEFT_BENCH_CONTAINER_H
#define WEFT_BENCH_CONTAINER_H

#include <archive_entry.h>

#include "input/decompressor.h"

/* A zip archive's last record, which a comment may follow. */
enum { ZIP_END_BYTES = 22, ZIP_LONGEST_COMMENT = 0xFFFF };

typedef struct {
  decompressor *bytes; /* also keeps the container's fault */
  struct archive *archive;
  int64_t members;
  bool is_readable; /* the present member: an encrypted one can only be skipped */
  size_t tail_length;
  unsigned char tail[ZIP_END_BYTES + ZIP_LONGEST_COMMENT]; /* the last bytes read */
} container;

/* `c` is zeroed, and `path` may be "-". Close it even if this fails; the message is the cause alone. */
bool container_open(container *c, const char *path);
void container_close(container *c);

/* Reads what is left of the last member, and gives the next. NULL means a fault, or else that the file has
 * been read to its end and has passed every check that its formats allow. */
struct archive_entry *container_next(container *c);

/* A weft_read_callback of the present member. */
int64_t container_read(void *context, void *buffer, size_t capacity, const char **reason);

/* NULL if there has been none. */
static inline const char *container_fault(const container *c) {
  return c->bytes->fault[0] ? c->bytes->fault : NULL;
}

#endif
