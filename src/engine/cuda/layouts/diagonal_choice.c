#include "cuda/layouts/diagonal_choice.h"

#include <stdlib.h>
#include <string.h>

#include "cuda/layouts/tuning.h"

/* An offset that is on a tenth of the rows turns up long before this many others have. */
enum { CANDIDATE_BITS = 10, CANDIDATES = 1 << CANDIDATE_BITS, MOST_PROBES = 8 };

typedef enum { UNUSED, STORED, MIRRORED, CONSTANT } diagonal_kind;

typedef struct {
  value_bits value; /* the majority's, if there is one */
  int32_t offset;
  int entries, mirrored, agreeing, votes;
  diagonal_kind kind;
} candidate;

static bool same_value(const value_bits *a, const value_bits *b) { return memcmp(a, b, sizeof *a) == 0; }

/* The offset's place in a hash table, or NULL if the places near its own are taken. */
static candidate *place_of(candidate *table, int32_t offset) {
  const uint32_t home = (uint32_t)offset * 0x9e3779b1U >> (32 - CANDIDATE_BITS);
  for (uint32_t probe = 0; probe < MOST_PROBES; probe++) {
    candidate *place = &table[(home + probe) % CANDIDATES];
    if (!place->entries || place->offset == offset) return place;
  }
  return NULL;
}

static void tally(const sampled_entry *entries, int count, candidate *table) {
  for (const sampled_entry *entry = entries; entry < entries + count; entry++) {
    candidate *diagonal = entry->present ? place_of(table, entry->offset) : NULL;
    if (!diagonal) continue;
    diagonal->offset = entry->offset;
    diagonal->entries++;
    diagonal->mirrored += entry->has_mirror;
    if (!diagonal->votes) diagonal->value = entry->value;
    diagonal->votes += same_value(&diagonal->value, &entry->value) ? 1 : -1;
  }
  for (const sampled_entry *entry = entries; entry < entries + count; entry++) {
    candidate *diagonal = entry->present ? place_of(table, entry->offset) : NULL;
    if (diagonal) diagonal->agreeing += same_value(&diagonal->value, &entry->value);
  }
}

static int by_offset(const void *a, const void *b) {
  const candidate *left = a, *right = b;
  return (left->offset > right->offset) - (left->offset < right->offset);
}

static int fullest_first(const void *a, const void *b) {
  const int difference = ((const candidate *)b)->entries - ((const candidate *)a)->entries;
  return difference ? difference : by_offset(a, b);
}

/* Moves the diagonals worth having to the front, in order of offset, and returns how many they are. */
static int keep_fullest(candidate *table, int sampled, value_outlook values) {
  int count = 0;
  for (candidate *diagonal = table; diagonal < table + CANDIDATES; diagonal++) {
    const bool constant = values == VALUES_ALL_ONE || (values == VALUES_AS_SAMPLED &&
                                                       diagonal->agreeing >= AGREEMENT * diagonal->entries);
    diagonal->kind = constant ? CONSTANT : STORED;
    if (diagonal->entries >= (constant ? CONSTANT_FILL : STORED_FILL) * sampled) table[count++] = *diagonal;
  }
  qsort(table, (size_t)count, sizeof *table, fullest_first);
  if (count > MOST_DIAGONALS) count = MOST_DIAGONALS;
  qsort(table, (size_t)count, sizeof *table, by_offset);
  return count;
}

static candidate *find(candidate *kept, int count, diagonal_kind kind, int64_t offset) {
  for (int d = 0; d < count; d++)
    if (kept[d].kind == kind && kept[d].offset == offset) return &kept[d];
  return NULL;
}

static void append(diagonal_set *set, candidate *diagonal) {
  set->offset[set->count] = diagonal->offset;
  set->constant[set->count++] = diagonal->value;
  diagonal->kind = UNUSED;
}

/* Moves the stored diagonals that have a mirror, or those that have none, from `kept` to `set`. */
static void append_stored(diagonal_set *set, candidate *kept, int count, int64_t rows, bool mirrored) {
  for (int d = 0; d < count; d++) {
    candidate *mirror = find(kept, count, MIRRORED, -(int64_t)kept[d].offset);
    if (kept[d].kind != STORED || mirrored != (mirror != NULL)) continue;
    const int64_t start = set->arrays++ * array_length(rows);
    set->start[set->count] = start;
    append(set, &kept[d]);
    if (!mirror) continue;
    set->start[set->count] = start;
    set->shift[set->count] = mirror->offset;
    append(set, mirror);
  }
}

/* Moves the constants that come in threes, `stride` apart, from `kept` to `set`. */
static void append_triples(diagonal_set *set, candidate *kept, int count, int64_t stride) {
  for (int d = 0; d < count; d++) {
    candidate *second = find(kept, count, CONSTANT, kept[d].offset + stride);
    candidate *third = find(kept, count, CONSTANT, kept[d].offset + 2 * stride);
    if (kept[d].kind != CONSTANT || !second || !third) continue;
    append(set, &kept[d]);
    append(set, second);
    append(set, third);
  }
}

/* The stride that makes the most triples, of constants or, with `mirrors`, of any kind: on a grid, a line or
 * a plane. The longest saves the most reads from the L2 cache, but must leave many slabs, or the last one
 * idles too many lanes. */
static int32_t best_stride(const candidate *kept, int count, int64_t rows, bool mirrors) {
  enum { LEAST_STRIDES = 32 };
  int32_t best = WARP;
  int most = 1;
  for (int d = 0; d < count; d++) {
    if (kept[d].offset < WARP || kept[d].offset > rows / LEAST_STRIDES) continue;
    candidate copy[MOST_DIAGONALS];
    diagonal_set triples = {0};
    memcpy(copy, kept, (size_t)count * sizeof *copy);
    for (int i = 0; i < count; i++)
      if (mirrors) copy[i].kind = CONSTANT;
    append_triples(&triples, copy, count, kept[d].offset);
    if (triples.count < most) continue;
    most = triples.count;
    best = kept[d].offset;
  }
  return best;
}

diagonal_choice choose_diagonals(const sampled_entry *entries, int sampled, int64_t rows,
                                 value_outlook values) {
  candidate kept[CANDIDATES] = {0};
  diagonal_choice choice = {0};
  diagonal_set *set = &choice.set;
  bool mirrors = false;
  tally(entries, sampled * SAMPLED_ENTRIES, kept);
  const int count = keep_fullest(kept, sampled, values);
  for (candidate *diagonal = kept; diagonal < kept + count; diagonal++) {
    if (values != VALUES_MAY_CHANGE && diagonal->kind == STORED && diagonal->offset < 0 &&
        diagonal->mirrored >= AGREEMENT * diagonal->entries &&
        find(kept, count, STORED, -(int64_t)diagonal->offset))
      diagonal->kind = MIRRORED;
    mirrors |= diagonal->kind == MIRRORED;
    const int taken = diagonal->kind == CONSTANT   ? diagonal->agreeing
                      : diagonal->kind == MIRRORED ? diagonal->mirrored
                                                   : diagonal->entries;
    choice.row_entries += (double)taken / sampled;
  }

  set->stride = best_stride(kept, count, rows, mirrors);
  append_stored(set, kept, count, rows, true);
  append_stored(set, kept, count, rows, false);
  set->stored_end = set->count;
  append_triples(set, kept, count, set->stride);
  set->triples_end = set->count;
  for (int d = 0; d < count; d++)
    if (kept[d].kind == CONSTANT) append(set, &kept[d]);
  return choice;
}
