#ifndef WEFT_FORMATS_TABLE_SHAPE_H
#define WEFT_FORMATS_TABLE_SHAPE_H

#include "formats/listing.h"

/* Sets the shape and the symmetry, which a table shows only once its entries have been read. */
void table_find_shape(const listing_header *h, coo *entries);

#endif
