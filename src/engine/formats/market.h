/* The parts of the reader. Each sets only a failure's cause and leaves its cursor on the line at fault; the
 * file's name and that line are added once, at the top. */
#ifndef WEFT_FORMATS_MARKET_H
#define WEFT_FORMATS_MARKET_H

#include "formats/coo.h"
#include "formats/source.h"

typedef enum { LISTING_COORDINATE, LISTING_ARRAY, LISTING_EDGES } listing;

typedef struct {
  listing listing;
  bool is_vector;
  int numbers;    /* in a value: 0 for a pattern, 1 real, 2 complex */
  int labels;     /* an edge list: the columns of row labels that come before the source */
  char separator; /* which ends each of those */
  weft_symmetry symmetry;
  int64_t rows, cols; /* an edge list: the largest possible */
  int64_t entries;    /* promised; an edge list: INT64_MAX */
} market_header;

/* Each leaves the cursor before the first entry; the first leaves it on the size line. */
weft_status market_read_header(source *s, cursor *t, market_header *header);
weft_status edges_read_header(source *s, cursor *t, market_header *header);

/* Reads the rest of the stream. Stops if the entries would need more than `memory_limit` bytes. */
weft_status market_read_entries(source *s, cursor *t, const market_header *header, double memory_limit,
                                coo *entries);

/* The public calls, once their arguments have been checked. */
weft_status market_read(source s, const char *name, const weft_market_options *options, weft_market *matrix);
weft_status market_write(FILE *stream, const weft_csr *csr);
weft_status market_write_array(FILE *stream, int64_t rows, int64_t cols, weft_type type, const void *values);

#endif
