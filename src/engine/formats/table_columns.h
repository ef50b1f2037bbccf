/* The columns of a table: any row labels, and then values, or a source, a target and perhaps a weight. A line
 * of names says whether there are labels, and must not contradict the fields under it. */
#ifndef WEFT_FORMATS_TABLE_COLUMNS_H
#define WEFT_FORMATS_TABLE_COLUMNS_H

#include "formats/listing.h"

/* Past the most names, a line is only counted. A longer name is cut. */
enum { MOST_NAMES = 8, NAME_BYTES = 32 };

typedef struct {
  int count; /* 0 if the file has no line of names */
  int tabs;  /* before the first name: cells without a name, or an indent */
  char separator;
  bool quoted, numbered;              /* as R writes them; 0, 1, 2, as pandas does */
  char words[MOST_NAMES][NAME_BYTES]; /* each name's letters, in lower case, and digits */
  quotation text;
  int64_t line;
} column_names;

/* Fills `names` if the line is one of names. */
bool column_names_read(cursor line, column_names *names);

/* Sets the header's labels, separators and numbers, and a dense table's columns. If the names are at fault,
 * it sets `line` to theirs. */
weft_status columns_match(const column_names *names, cursor first_row, listing_header *header, int64_t *line);

#endif
