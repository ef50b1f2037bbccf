#ifndef WEFT_FORMATS_LISTING_ENTRIES_H
#define WEFT_FORMATS_LISTING_ENTRIES_H

#include "formats/listing.h"
#include "formats/request.h"
#include "formats/source.h"

/* Reads the rest of the stream, from before its first entry. */
weft_status listing_read_entries(source *s, cursor *t, const listing_header *header,
                                 const read_request *request, coo *entries);

#endif
