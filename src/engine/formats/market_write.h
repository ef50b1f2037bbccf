/* The public writers, once their arguments have been checked. */
#ifndef WEFT_FORMATS_MARKET_WRITE_H
#define WEFT_FORMATS_MARKET_WRITE_H

#include <weft/market.h>

weft_status market_write(FILE *stream, const weft_csr *csr);
weft_status market_write_array(FILE *stream, int64_t rows, int64_t cols, weft_type type, const void *values);

#endif
