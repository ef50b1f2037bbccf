#ifndef WEFT_FORMATS_TABLE_HEADER_H
#define WEFT_FORMATS_TABLE_HEADER_H

#include "formats/listing.h"
#include "formats/source.h"

/* Reads the comments and any line of names, and leaves the cursor before the first line of numbers. */
weft_status table_read_header(source *s, cursor *t, weft_format format, listing_header *header);

#endif
