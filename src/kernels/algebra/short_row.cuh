/* A thread's merge of the few rows of B that make a short row of C. */
#ifndef WEFT_KERNELS_ALGEBRA_SHORT_ROW_CUH
#define WEFT_KERNELS_ALGEBRA_SHORT_ROW_CUH

#include "kernels/algebra/terms.cuh"

/* The head of each of those rows. */
struct short_row {
  int next[SHORT_ENTRIES], end[SHORT_ENTRIES], column[SHORT_ENTRIES];
  int widest; /* of the warp's rows */

  /* Every lane takes part. Says whether the row is short. */
  DEVICE bool open(const product_plan &p, row_range a) {
    const int *offsets = static_cast<const int *>(p.b.offsets.data);
    int named[SHORT_ENTRIES] = {}, terms = 0;
    widest = -warp_least(-a.length);
#pragma unroll
    for (int k = 0; k < SHORT_ENTRIES; k++) load_if(k < a.length, named[k], columns_of(p.a) + a.start + k);
#pragma unroll
    for (int k = 0; k < SHORT_ENTRIES; k++) {
      next[k] = end[k] = 0;
      load_if(k < a.length, next[k], offsets + named[k]);
      load_if(k < a.length, end[k], offsets + named[k] + 1);
    }
#pragma unroll
    for (int k = 0; k < SHORT_ENTRIES; k++) {
      terms += end[k] - next[k];
      column[k] = NO_COLUMN;
      load_if(next[k] < end[k], column[k], columns_of(p.b) + next[k]);
    }
    return a.length <= SHORT_ENTRIES && terms <= SHORT_TERMS;
  }

  /* Now and then it looks whether any lane has more heads. */
  template <class Visit>
  DEVICE void each(Visit visit) const {
#pragma unroll
    for (int k = 0; k < SHORT_ENTRIES; k++) {
      if (k > SHORT_ENTRIES / 2 && k % 2 && k >= widest) break;
      visit(k);
    }
  }

  /* Moves a head on if it is at that column, and says whether it then has a new term. */
  DEVICE bool pass(const product_plan &p, int k, int passed) {
    const bool moves = column[k] == passed;
    if (moves) next[k]++, column[k] = NO_COLUMN;
    load_if(moves && next[k] < end[k], column[k], columns_of(p.b) + next[k]);
    return moves && next[k] < end[k];
  }

  DEVICE int least() const {
    int found = column[0];
#pragma unroll
    for (int k = 1; k < SHORT_ENTRIES; k++) found = smaller(found, column[k]);
    return found;
  }
};

#endif
