/* Finding the codecs that hold every value exactly, and storing values in one. Shared with the host. */
#ifndef WEFT_KERNELS_LAYOUTS_VALUES_H
#define WEFT_KERNELS_LAYOUTS_VALUES_H

#include "kernels/common/views.h"

/* Distinct values are gathered in an open hash table with room to spare. */
enum { VALUE_SLOTS = 4 * DICTIONARY_ENTRIES };

/* Zeroed to begin with. */
typedef struct {
  unsigned unfit;    /* a bit for each codec that some value rules out */
  unsigned distinct; /* counted only while a dictionary is possible */
} value_counts;

typedef struct {
  value_counts counts;
  unsigned long long slots[VALUE_SLOTS]; /* 1 + the position of a value, or 0 */
  uint8_t codes[VALUE_SLOTS];
  value_bits entries[DICTIONARY_ENTRIES];
} value_survey;

/* Slot s of a layout holds the `run` values from sources[s] on. Slots are in the order group, lane, slot. */
typedef struct {
  csr_matrix csr;
  value_survey *survey;
  value_codec codec;
  index_array sources; /* without them, slot s holds value s */
  int64_t lanes;
  int lane_slots, run;
  void *stored;             /* for values_table, the table */
  index_array origins, map; /* if there is a map, it gets the origin of each stored value */
} values_view;

#endif
