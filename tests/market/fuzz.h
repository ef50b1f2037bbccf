#ifndef WEFT_TESTS_MARKET_FUZZ_H
#define WEFT_TESTS_MARKET_FUZZ_H

#include <stddef.h>
#include <stdint.h>

/* Aborts if the reader breaks a promise. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
