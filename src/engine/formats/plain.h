/* Reads a file that is neither compressed nor an archive. */
#ifndef WEFT_FORMATS_PLAIN_H
#define WEFT_FORMATS_PLAIN_H

#include "formats/content.h"
#include "formats/request.h"

/* Free the entries even if this fails. A failure's message has the name, and the line in a text. */
weft_status plain_read(stream *bytes, content kind, const char *name, const read_request *request,
                       coo *entries);

/* Puts the name before the last error, if `status` is a failure, and returns it. */
weft_status named(const char *name, weft_status status);

#endif
