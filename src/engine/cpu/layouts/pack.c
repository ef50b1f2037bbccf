#include "cpu/layouts/pack.h"

/* The next bytes of the stream, or NULL if there is no memory for them. */
static char *claim(packer *p, size_t bytes) {
  const size_t end = p->bytes + padded(bytes);
  if (end > p->capacity && !p->ran_out) {
    char *larger = memory_resize(p->buffer, end + end / 2, 1);
    p->ran_out = !larger;
    if (larger) {
      p->buffer = larger;
      p->capacity = end + end / 2;
    }
  }
  if (p->ran_out) return NULL;
  p->bytes = end;
  return p->buffer + end - padded(bytes);
}

void pack_dictionary(packer *p) {
  const size_t size = p->values.format.size, count = (size_t)p->dictionary->size;
  char *table = claim(p, count * size);
  for (size_t i = 0; table && i < count; i++) copy_value(table + i * size, &p->dictionary->values[i], size);
}

static codec or_dictionary(const packer *p, codec c) {
  return c == CODEC_FULL && p->dictionary ? CODEC_DICTIONARY : c;
}

/* Writes LANES values in a codec that is not constant. */
static inline void put_values(const packer *p, codec c, const char *values, size_t size, char *to) {
  const value_array from = {values, {size, p->values.format.parts}};
  if (c == CODEC_FULL)
    memcpy(to, values, LANES * size);
  else if (c == CODEC_DICTIONARY)
    for (int i = 0; i < LANES; i++) to[i] = (char)dictionary_code(p->dictionary, value_at(&from, i));
  else
    shorten(from.format, c, values, LANES, to);
}

static int64_t every_slot(int slots) {
  return slots > LAST_VARYING_BIT ? -1 : (int64_t)((UINT64_C(1) << slots) - 1);
}

static int64_t find_varying(const packer *p, const remainder_of_row *rows, int32_t count, int slots) {
  const uint64_t all = (uint64_t)every_slot(slots);
  const value_array values = p->values;
  const int64_t first = rows->entries.start;
  uint64_t varying = p->updatable ? all : 0;
  for (const remainder_of_row *r = rows + 1; r < rows + count && varying != all; r++) {
    const int64_t start = r->entries.start;
    if (memcmp(value_address(&values, start), value_address(&values, first), slots * values.format.size) == 0)
      continue;
    for (int slot = 0; slot < slots; slot++)
      varying |= (uint64_t)!same_bits(value_at(&values, start + slot), value_at(&values, first + slot))
                 << (slot < LAST_VARYING_BIT ? slot : LAST_VARYING_BIT);
  }
  return (int64_t)varying;
}

static codec codec_of_run(const packer *p, const remainder_of_row *rows, int32_t count, int slots) {
  if (p->updatable) return CODEC_FULL;
  codec longest = CODEC_SHORT;
  for (const remainder_of_row *r = rows; r < rows + count && longest != CODEC_FULL; r++) {
    const codec c = shortest_codec(&p->values, r->entries.start, slots);
    if (c > longest) longest = c;
  }
  return or_dictionary(p, longest);
}

static inline __attribute__((always_inline)) void
put_chunks(const packer *p, run r, const remainder_of_row *rows, char *codes, size_t size) {
  const size_t slot_bytes = LANES * codec_bytes(r.codec, p->values.format);
  for (int i = 0; r.rows < LANES && i < r.rows; i++) {
    const char *row = value_address(&p->values, rows[i].entries.start);
    for (size_t slot = 0; slot < r.slots; slot++)
      memcpy(codes + (slot * r.rows + i) * size, row + slot * size, size);
  }
  for (int32_t first = 0; r.varying && first + LANES <= r.rows; first += LANES) {
    const char *lanes[LANES];
    for (int i = 0; i < LANES; i++) lanes[i] = value_address(&p->values, rows[first + i].entries.start);
    for (int slot = 0; slot < r.slots; slot++) {
      if (!slot_varies(&r, slot)) continue;
      _Alignas(double) char values[LANES * sizeof(bits)];
      char *to = r.codec == CODEC_FULL ? codes : values;
      for (int i = 0; i < LANES; i++) memcpy(to + i * size, lanes[i] + slot * size, size);
      if (r.codec != CODEC_FULL) put_values(p, r.codec, values, size, codes);
      codes += slot_bytes;
    }
  }
}

static void put_run(const packer *p, run r, const run_fields *f, const remainder_of_row *rows, char *record) {
  const size_t size = p->values.format.size;
  const int32_t *first = p->columns + rows[0].entries.start, *second = p->columns + rows[1].entries.start;
  char *constant = record + f->constants;
  *(run *)record = r;
  for (int slot = 0; slot < r.slots; slot++) {
    ((int32_t *)(record + f->columns))[slot] = second[slot] == first[slot] ? ~first[slot] : first[slot];
    if (slot_varies(&r, slot)) continue;
    copy_value(constant, value_address(&p->values, rows->entries.start + slot), size);
    constant += size;
  }
#define PUT_CHUNKS(bytes) put_chunks(p, r, rows, record + f->chunks, bytes)
  WITH_CONSTANT_SIZE(size, PUT_CHUNKS);
}

int32_t pack_run(packer *p, remainder_of_row *rows, int32_t count, int slots) {
  run r = {.codec = CODEC_CONSTANT,
           .slots = (uint16_t)slots,
           .first_row = (uint16_t)rows->row,
           .varying = find_varying(p, rows, count, slots)};
  if (r.varying && count > LANES) count -= count % LANES;
  if (r.varying) r.codec = codec_of_run(p, rows, count, slots);
  if (count < LANES && r.codec != CODEC_FULL) return 0;
  if (count < LANES) r.varying = every_slot(slots);
  r.rows = (uint32_t)count;
  const run_fields f = fields_of_run(&r, r.codec, p->values.format);
  char *record = claim(p, f.end);
  if (record) put_run(p, r, &f, rows, record);
  for (int32_t i = 0; i < count; i++) rows[i].entries.start += slots;

  const int64_t entries = (int64_t)count * slots, varying = count * (int64_t)varying_slots(&r);
  p->runs++;
  p->cost += (entries + 2 * varying) / 4;
  p->census.in_runs += entries;
  p->census.by_codec[r.codec] += varying;
  p->census.by_codec[CODEC_CONSTANT] += entries - varying;
  return count;
}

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
  int32_t lowest = least_of(columns, LANES), spread = bits_above(columns, count, lowest),
          gaps = !s.interleaved;
  if (spread < 0) { /* the rows are not sorted */
    lowest = least_of(columns, count);
    spread = bits_above(columns, count, lowest);
  }
  for (int k = 0; s.interleaved && k < count; k++) gaps |= (columns[k] - lowest) ^ k;
  s.base = lowest;
  s.column_bytes = !gaps ? 0 : spread <= UINT16_MAX ? 2 : 4;

  const value_array values = {from->values, {size, p->values.format.parts}};
  if (p->updatable)
    s.codec = CODEC_FULL;
  else if (memcmp(values.data, values.data + size, size) == 0 &&
           memcmp(values.data, values.data + size, (count - 1) * size) == 0)
    s.codec = CODEC_CONSTANT;
  else
    s.codec = or_dictionary(p, shortest_codec(&values, 0, count));

  const slice_fields f = fields_of_slice(&s, s.codec, s.column_bytes, values.format);
  char *record = claim(p, f.end);
  if (!record) return;
  *(slice *)record = s;
  for (int slot = s.full_slots; slot < s.slots; slot++)
    record[f.lanes + slot - s.full_slots] = (char)from->lanes[slot];
  if (s.codec == CODEC_CONSTANT) memcpy(record + f.constant, values.data, size);
  char *at = record + f.slots;
  for (int k = 0; k < count; k += LANES, at += f.slot_bytes) {
    int32_t above[LANES];
    for (int i = 0; i < LANES; i++) above[i] = columns[k + i] - lowest;
    if (s.column_bytes == 4) memcpy(at, above, sizeof above);
    if (s.column_bytes == 2)
      for (int i = 0; i < LANES; i++) ((uint16_t *)at)[i] = (uint16_t)above[i];
    if (s.codec != CODEC_CONSTANT)
      put_values(p, s.codec, values.data + k * size, size, at + LANES * s.column_bytes);
  }

  p->slices++;
  p->cost += (s.slots + 2) * (gaps ? LANES : LANES * 3 / 4);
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
  int32_t columns[LANES * MAX_STEPS];
  _Alignas(64) char values[LANES * MAX_STEPS * sizeof(bits)];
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
  finish_slice(p, s, &staged);
}

void pack_interleaved(packer *p, remainder_of_row *r) {
  slice s = {.interleaved = true, .slots = MAX_STEPS, .full_slots = MAX_STEPS};
  for (int i = 0; i < LANES; i++) s.rows[i] = (uint16_t)r->row;
  const int64_t start = r->entries.start;
  finish_slice(p, s,
               &(slots_of_slice){.columns = p->columns + start,
                                 .values = value_address(&p->values, start),
                                 .entries = LANES * MAX_STEPS});
  r->entries.start += LANES * MAX_STEPS;
}
