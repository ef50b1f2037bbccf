/* The parameters of the kernels in probes.cu. */
#ifndef WEFT_TESTS_PROBES_H
#define WEFT_TESTS_PROBES_H

#include <stdint.h>

typedef struct {
  uint32_t *out;
  uint32_t value;
} probe;

typedef struct {
  unsigned long long texture;
  int offset, words;
  uint32_t *out;
} fetch_probe;

/* What each thread of `collectives` writes. */
enum {
  SHUFFLE,
  SHUFFLE_UP,
  SHUFFLE_DOWN,
  SHUFFLE_XOR,
  SHUFFLE_WIDE,
  BALLOT,
  ANY_ALL,
  MATCH,
  BLOCK_VOTES,
  MIRROR,
  COLLECTIVES
};

/* What `misbehave` does. */
enum { DEADLOCK, PARTIAL_MASK };

#endif
