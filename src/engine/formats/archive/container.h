/* The files in a tar or zip archive, in turn. */
#ifndef WEFT_FORMATS_ARCHIVE_CONTAINER_H
#define WEFT_FORMATS_ARCHIVE_CONTAINER_H

#include <locale.h>

#include "formats/archive/inlet.h"

typedef struct {
  struct archive *reader;
  locale_t names_locale;
  int64_t members;
  bool is_readable; /* the present member: an encrypted one can only be skipped */
  size_t names_length;
  char names[1 << 14]; /* of the first members, each with its terminator */
  inlet in;
} container;

/* Close it even if this fails. NULL is nothing to close. */
weft_status container_open(stream *from, char *damage, container **opened);
void container_close(container *c);

/* Reads what is left of the last file, and gives the next one's name. NULL means a fault of the inlet, or
 * else that the archive has been read to its end and has passed every check that its format allows. */
const char *container_next(container *c);

/* A weft_read_callback of the present file. */
int64_t container_read(void *context, void *buffer, size_t capacity, const char **reason);

#endif
