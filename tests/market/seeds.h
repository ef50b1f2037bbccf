/* A small file in each format, for the fuzzer to start from. */
#ifndef WEFT_TESTS_MARKET_SEEDS_H
#define WEFT_TESTS_MARKET_SEEDS_H

#include "reading.h"

typedef struct {
  weft_format format;
  bool is_archive;
  size_t length;
  char bytes[8192];
} seed;

/* The matrix [1.5 0; -2 4] in its nth form. False past the last. */
bool make_seed(int n, seed *s);

#endif
