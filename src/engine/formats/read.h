/* The public reader, once its arguments have been checked. */
#ifndef WEFT_FORMATS_READ_H
#define WEFT_FORMATS_READ_H

#include "formats/stream.h"

/* Text is parsed in blocks of `block_bytes`, which limits a line. */
weft_status read_matrix(stream *bytes, const char *name, const weft_market_options *options,
                        size_t block_bytes, weft_market *matrix);

#endif
