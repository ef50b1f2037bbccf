#ifndef WEFT_FORMATS_MARKET_HEADER_H
#define WEFT_FORMATS_MARKET_HEADER_H

#include "formats/listing.h"
#include "formats/source.h"

/* Leaves the cursor at the end of the size line. */
weft_status market_read_header(source *s, cursor *t, listing_header *header);

/* Reads a size from 0 to `largest`, which `what` names in a message. */
weft_status read_size(cursor *t, const char *what, int64_t largest, int64_t *size);

#endif
