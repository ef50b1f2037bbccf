/* One line of a table: an edge, a triplet or a row of values. Any cell may be quoted. */
#ifndef WEFT_FORMATS_TABLE_LINE_H
#define WEFT_FORMATS_TABLE_LINE_H

#include "formats/listing.h"

/* Whether more than empty cells and a comment is left of the line. */
bool table_has_cell(cursor t);

/* Gives the next cell, without its quotes, and moves past its separator. */
word table_next_cell(cursor *t, char separator);

/* The cells that are left, up to the last that is not empty. */
int table_count_cells(cursor t, char separator);

/* Adds the line's entries to the piece's. */
weft_status table_read_line(const listing_header *h, piece *p, const coo *entries);

#endif
