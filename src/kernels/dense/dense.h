/* The shapes and parameters of the dense kernels, beyond base/dense.h. Shared with the host. */
#ifndef WEFT_KERNELS_DENSE_DENSE_H
#define WEFT_KERNELS_DENSE_DENSE_H

#include "base/dense.h"
#include "kernels/common/views.h"

enum { DENSE_THREADS = 256, DENSE_BLOCKS = 4 /* a multiprocessor */ };

/* How many loads a thread makes before it waits for the first. */
SHARED_FUNCTION int loads_at_once(int element_bytes) { return 64 / element_bytes; }

/* A take also has indices to hold. */
SHARED_FUNCTION int takes_at_once(int element_bytes) { return element_bytes == 16 ? 4 : 8; }

/* The lanes that share some work: the least power of two from `least` that covers `count`, up to a warp. */
SHARED_FUNCTION int lanes_for(int64_t count, int least) {
  int lanes = least;
  while (lanes < count && lanes < WARP) lanes *= 2;
  return lanes;
}

typedef struct {
  matrix_work work;
  int lanes; /* that share an item: a power of two, and at least k */
} gemv_view;

typedef struct {
  uint64_t rank;
  int64_t position;
} candidate;

/* One pass of a search for each row's maximum. The first reads the matrix, and each later one the candidates
 * that the last one left. `lanes` lanes share each of a row's `pieces`, and take its elements in turn:
 *
 *   element  0 1 2 3 4 5 6 7 8 ...   (2 lanes, 3 pieces)
 *   piece    0 0 1 1 2 2 0 0 1
 *
 * A piece leaves one candidate. With one piece, that is the result. */
typedef struct {
  maxima_work work;
  int64_t length;
  int lanes, pieces, element_bytes;
  const candidate *from;
  candidate *to;
} search_view;

#endif
