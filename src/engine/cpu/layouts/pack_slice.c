#include "cpu/layouts/pack.h"

#include "base/integers.h"

/* A slice's entries, slot after slot. Past its end a lane repeats an entry, which the kernel reads and masks.
 */
typedef struct {
  const int32_t *columns;
  const char *values;
  int64_t entries;
  uint8_t lanes[MAX_STEPS]; /* in use, for each ragged slot */
} slots_of_slice;

static int32_t least_of(const int32_t *columns, int count) {
  int32_t least = INT32_MAX;
  for (int k = 0; k < count; k++) least = columns[k] < least ? columns[k] : least;
  return least;
}

/* The bits that the columns use above `base`. */
static int32_t bits_above(const int32_t *columns, int count, int32_t base) {
  int32_t used = 0;
  for (int k = 0; k < count; k++) used |= columns[k] - base;
  return used;
}

static inline __attribute__((always_inline)) void put_slice(packer *p, slice s, const slots_of_slice *from,
                                                            size_t size) {
  const int32_t *columns = from->columns;
  const int count = s.slots * LANES;
  const int32_t base = s.base;
  const value_array values = {from->values, {size, p->values.format.parts}};
  if (p->updatable)
    s.codec = CODEC_FULL;
  else if (memcmp(values.data, values.data + size, size) == 0 &&
           memcmp(values.data, values.data + size, (count - 1) * size) == 0)
    s.codec = CODEC_CONSTANT;
  else
    s.codec = or_dictionary(p, shortest_codec(&values, 0, count));

  const slice_fields f = fields_of_slice(&s, s.codec, s.column_bytes, values.format);
  char *record = pack_claim(p, f.end);
  if (!record) return;
  *(slice *)record = s;
  for (int slot = s.full_slots; slot < s.slots; slot++)
    record[f.lanes + slot - s.full_slots] = (char)from->lanes[slot];
  if (s.codec == CODEC_CONSTANT) memcpy(record + f.constant, values.data, size);
  char *at = record + f.slots;
  for (int k = 0; k < count; k += LANES, at += f.slot_bytes) {
    int32_t above[LANES];
    for (int i = 0; i < LANES; i++) above[i] = columns[k + i] - base;
    if (s.column_bytes == 4) memcpy(at, above, sizeof above);
    if (s.column_bytes == 2)
      for (int i = 0; i < LANES; i++) ((uint16_t *)at)[i] = (uint16_t)above[i];
    if (s.codec != CODEC_CONSTANT)
      put_values(p, s.codec, values.data + k * size, size, at + LANES * s.column_bytes);
  }

  p->slices++;
  p->cost += (s.slots + 2) * (s.column_bytes ? LANES : LANES * 3 / 4);
  p->census.by_codec[s.codec] += from->entries;
  if (s.column_bytes == 2) p->census.with_short_columns += from->entries;
  if (s.column_bytes == 0) p->census.in_runs += from->entries;
}

static void finish_slice(packer *p, slice s, const slots_of_slice *from) {
#define PUT_SLICE(bytes) put_slice(p, s, from, bytes)
  WITH_CONSTANT_SIZE(p->values.format.size, PUT_SLICE);
}

static inline __attribute__((always_inline)) void stage_lanes(const packer *p, const piece *pieces, int count,
                                                              int32_t *restrict columns,
                                                              char *restrict values, size_t size) {
  const int32_t *all_columns = p->columns;
  const char *all_values = p->values.data;
  const int64_t slots = pieces[0].length, shortest = pieces[count - 1].length;
  int64_t start[LANES];
  for (int i = 0; i < LANES; i++) start[i] = pieces[i < count ? i : count - 1].start;
  for (int64_t slot = 0; slot < slots; slot++, columns += LANES, values += LANES * size)
    if (slot < shortest)
      for (int i = 0; i < LANES; i++) {
        columns[i] = all_columns[start[i] + slot];
        memcpy(values + i * size, all_values + (start[i] + slot) * size, size);
      }
    else
      for (int i = 0; i < LANES; i++) {
        const int64_t k = (i < count && slot < pieces[i].length ? start[i] : start[0]) + slot;
        columns[i] = all_columns[k];
        memcpy(values + i * size, all_values + k * size, size);
      }
}

void pack_slice(packer *p, const piece *pieces, int count) {
  int32_t columns[SLICE_ENTRIES];
  _Alignas(64) char values[SLICE_ENTRIES * sizeof(bits)];
#define STAGE_LANES(bytes) stage_lanes(p, pieces, count, columns, values, bytes)
  WITH_CONSTANT_SIZE(p->values.format.size, STAGE_LANES);

  slots_of_slice staged = {.columns = columns, .values = values};
  slice s = {.slots = (uint8_t)pieces[0].length,
             .full_slots = count == LANES ? (uint8_t)pieces[LANES - 1].length : 0};
  bool consecutive = count == LANES;
  for (int i = 0; i < count; i++) {
    s.rows[i] = (uint16_t)pieces[i].row;
    consecutive &= pieces[i].row == pieces[0].row + i;
    staged.entries += pieces[i].length;
  }
  s.consecutive = consecutive;
  for (int slot = s.full_slots, lanes = count; slot < s.slots; slot++) {
    while (pieces[lanes - 1].length <= slot) lanes--;
    staged.lanes[slot] = (uint8_t)lanes;
  }
  s.base = least_of(columns, LANES);
  int32_t spread = bits_above(columns, s.slots * LANES, s.base);
  if (spread < 0) { /* the rows are not sorted */
    s.base = least_of(columns, s.slots * LANES);
    spread = bits_above(columns, s.slots * LANES, s.base);
  }
  s.column_bytes = spread <= UINT16_MAX ? 2 : 4;
  finish_slice(p, s, &staged);
}

static bool count_up(const int32_t *columns, int count) {
  if (columns[count - 1] - columns[0] != count - 1) return false;
  int32_t gaps = 0;
  for (int k = 0; k < count; k++) gaps |= (columns[k] - columns[0]) ^ k;
  return !gaps;
}

/* Then a line of x serves one entry or more. */
static bool lie_close(const int32_t *columns, int count) {
  enum { SPAN = 8 * SLICE_ENTRIES };
  return (uint32_t)(columns[count - 1] - columns[0]) < SPAN &&
         (uint32_t)bits_above(columns, count, columns[0]) < SPAN;
}

static bool lie_in_windows(const int32_t *columns, int count, int64_t cols) {
  uint32_t used = 0;
  for (int k = 0; k < count && used < WINDOW; k += LANES)
    used = columns[k] > cols - WINDOW ? WINDOW : (uint32_t)bits_above(columns + k, LANES, columns[k]);
  return used < WINDOW;
}

bool pack_row_slice(packer *p, remainder_of_row *r) {
  const int32_t *columns = p->columns + r->entries.start;
  const int slots = (int)smaller(length_of(r) / LANES, MAX_STEPS), count = slots * LANES;
  if (!slots || !lie_close(columns, count)) return false;
  slice s = {.column_bytes = count_up(columns, count) ? 0 : 2,
             .is_row_slice = true,
             .in_windows = lie_in_windows(columns, count, p->cols),
             .slots = (uint8_t)slots,
             .full_slots = (uint8_t)slots,
             .base = columns[0]};
  for (int i = 0; i < LANES; i++) s.rows[i] = (uint16_t)r->row;
  finish_slice(p, s,
               &(slots_of_slice){.columns = columns,
                                 .values = value_address(&p->values, r->entries.start),
                                 .entries = count});
  r->entries.start += count;
  return true;
}
