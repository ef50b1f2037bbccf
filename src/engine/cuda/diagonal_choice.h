/* Proposes a matrix's diagonals from a sample of its rows. */
#ifndef WEFT_CUDA_DIAGONAL_CHOICE_H
#define WEFT_CUDA_DIAGONAL_CHOICE_H

#include "kernels/diagonals.h"

typedef struct {
  diagonal_set set;
  double row_entries; /* that the set is expected to take from a row, on average */
} diagonal_choice;

/* `entries` has SAMPLED_ENTRIES for each of `sampled` rows. With `one_value` no diagonal is stored. */
diagonal_choice choose_diagonals(const sampled_entry *entries, int sampled, int64_t rows, bool one_value);

#endif
