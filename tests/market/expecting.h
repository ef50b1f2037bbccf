/* What a short text must read as, or be refused with, in blocks of many sizes. */
#ifndef WEFT_TESTS_MARKET_EXPECTING_H
#define WEFT_TESTS_MARKET_EXPECTING_H

#include "check.h"
#include "reading.h"

/* In `want`, rows end in ";", and "." is an entry that is not stored. */
void expect_with(weft_market_options options, const char *file, const char *want);
void expect(const char *file, const char *want);

void refuse_with(weft_market_options options, weft_status status, const char *file, int line,
                 const char *cause);
void refuse(const char *file, int line, const char *cause);

#endif
