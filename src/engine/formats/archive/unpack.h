/* Reads the matrix in a compressed file or an archive. */
#ifndef WEFT_FORMATS_ARCHIVE_UNPACK_H
#define WEFT_FORMATS_ARCHIVE_UNPACK_H

#include "formats/plain.h"

/* As plain_read. */
weft_status unpack(stream *bytes, const char *name, const read_request *request, coo *entries);

#endif
