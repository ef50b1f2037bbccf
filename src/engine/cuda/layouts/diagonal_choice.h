/* Proposes a matrix's diagonals from a sample of its rows. */
#ifndef WEFT_CUDA_LAYOUTS_DIAGONAL_CHOICE_H
#define WEFT_CUDA_LAYOUTS_DIAGONAL_CHOICE_H

#include "kernels/layouts/diagonals.h"

typedef struct {
  diagonal_set set;
  double row_entries; /* that the set is expected to take from a row, on average */
} diagonal_choice;

typedef enum { VALUES_AS_SAMPLED, VALUES_ALL_ONE, VALUES_MAY_CHANGE } value_outlook;

/* `entries` has SAMPLED_ENTRIES for each of `sampled` rows. With one value no diagonal is stored, and with
 * values that may change every one is. */
diagonal_choice choose_diagonals(const sampled_entry *entries, int sampled, int64_t rows,
                                 value_outlook values);

#endif
