#include "cpu/layouts/pack.h"

#include "cpu/csr/read.h"

/* Claims the next bytes of the stream. NULL while measuring. */
static char *claim(packer *p, size_t bytes) {
  char *record = p->stream ? p->stream + p->bytes : NULL;
  p->bytes += padded(bytes);
  return record;
}

void pack_dictionary(packer *p) {
  const size_t size = p->values.format.size, count = (size_t)p->dictionary->size;
  char *table = claim(p, count * size);
  for (size_t i = 0; table && i < count; i++) copy_value(table + i * size, &p->dictionary->values[i], size);
}

static bool all_same(const packer *p, bits value, int64_t start, int64_t count, int64_t stride) {
  for (int64_t i = 0; i < count; i++)
    if (!same_bits(value_at(&p->values, start + i * stride), value)) return false;
  return true;
}

static codec or_dictionary(const packer *p, codec c) {
  return c == CODEC_FULL && p->dictionary ? CODEC_DICTIONARY : c;
}

/* Writes the values at these positions. */
static inline void put_values(const packer *p, codec c, const int64_t positions[LANES], char *to) {
  const value_array values = p->values;
  const size_t bytes = codec_bytes(c, values.format);
  if (c == CODEC_FULL)
    for (int i = 0; i < LANES; i++) copy_value(to + i * bytes, value_address(&values, positions[i]), bytes);
  if (c == CODEC_SHORT || c == CODEC_NARROW)
    for (int i = 0; i < LANES; i++)
      shorten(values.format, c, value_address(&values, positions[i]), to + i * bytes);
  if (c == CODEC_DICTIONARY)
    for (int i = 0; i < LANES; i++)
      to[i] = (char)dictionary_code(p->dictionary, value_at(&values, positions[i]));
}

static void put_run(const packer *p, const run *r, const run_fields *f, int64_t start, char *record) {
  const value_format format = p->values.format;
  char *constant = record + f->constants, *codes = record + f->chunks;
  *(run *)record = *r;
  for (int slot = 0; slot < r->slots; slot++) {
    ((int32_t *)(record + f->columns))[slot] = csr_column(p->csr, start + slot);
    if (r->varying >> slot & 1) continue;
    copy_value(constant, value_address(&p->values, start + slot), format.size);
    constant += format.size;
  }
  for (int64_t row = 0; r->varying && row < r->rows; row += LANES)
    for (int slot = 0; slot < r->slots; slot++) {
      if (!(r->varying >> slot & 1)) continue;
      int64_t positions[LANES];
      for (int i = 0; i < LANES; i++) positions[i] = start + (row + i) * r->slots + slot;
      put_values(p, r->codec, positions, codes);
      codes += LANES * codec_bytes(r->codec, format);
    }
}

int32_t pack_run(packer *p, piece first, int32_t rows) {
  run r = {.codec = CODEC_CONSTANT, .slots = (uint8_t)first.length, .first_row = (uint16_t)first.row};
  for (int64_t slot = 0, k = first.start; slot < r.slots; slot++, k++)
    if (p->updatable || !all_same(p, value_at(&p->values, k), k, rows, r.slots))
      r.varying |= UINT64_C(1) << slot;
  if (r.varying) {
    rows -= rows % LANES;
    r.codec = p->updatable
                  ? CODEC_FULL
                  : or_dictionary(p, shortest_codec(&p->values, first.start, (int64_t)rows * r.slots));
  }
  r.rows = (uint32_t)rows;
  const run_fields f = fields_of_run(&r, r.codec, p->values.format);
  char *record = claim(p, f.end);
  if (record) put_run(p, &r, &f, first.start, record);

  const int64_t entries = (int64_t)rows * r.slots, varying = (int64_t)rows * __builtin_popcountll(r.varying);
  p->runs++;
  p->cost += (entries + 2 * varying) / 4;
  p->census.in_runs += entries;
  p->census.by_codec[r.codec] += varying;
  p->census.by_codec[CODEC_CONSTANT] += entries - varying;
  return rows;
}

static codec codec_of_slice(const packer *p, const piece *pieces, int count) {
  const bits first = value_at(&p->values, pieces[0].start);
  int constant = 0;
  while (constant < count && all_same(p, first, pieces[constant].start, pieces[constant].length, 1))
    constant++;
  codec longest = CODEC_CONSTANT;
  for (int i = 0; constant < count && i < count && longest != CODEC_FULL; i++) {
    const codec c = shortest_codec(&p->values, pieces[i].start, pieces[i].length);
    if (c > longest) longest = c;
  }
  return or_dictionary(p, longest);
}

static slice describe_slice(const packer *p, const piece *pieces, int count) {
  slice s = {.codec = p->updatable ? CODEC_FULL : codec_of_slice(p, pieces, count),
             .consecutive = count == LANES,
             .slots = (uint8_t)pieces[0].length,
             .full_slots = count == LANES ? (uint8_t)pieces[LANES - 1].length : 0};
  int32_t lowest = INT32_MAX, highest = 0;
  for (int i = 0; i < count; i++) {
    s.rows[i] = (uint16_t)pieces[i].row;
    s.consecutive &= pieces[i].row == pieces[0].row + i;
    for (int64_t k = pieces[i].start; k < pieces[i].start + pieces[i].length; k++) {
      const int32_t column = csr_column(p->csr, k);
      lowest = column < lowest ? column : lowest;
      highest = column > highest ? column : highest;
    }
  }
  s.base = lowest;
  s.column_bytes = highest - lowest <= UINT16_MAX ? 2 : 4;
  return s;
}

/* Past its end a lane repeats an entry, which the kernel reads and masks. */
static void put_slice(const packer *p, slice s, const slice_fields *f, const piece *pieces, int count,
                      char *record) {
  const weft_csr csr = *p->csr;
  *(slice *)record = s;
  for (int slot = s.full_slots, lanes = count; slot < s.slots; slot++) {
    while (pieces[lanes - 1].length <= slot) lanes--;
    record[f->lanes + slot - s.full_slots] = (char)lanes;
  }
  if (s.codec == CODEC_CONSTANT)
    copy_value(record + f->constant, value_address(&p->values, pieces[0].start), p->values.format.size);
  for (int slot = 0; slot < s.slots; slot++) {
    char *at = record + f->slots + slot * f->slot_bytes;
    int64_t positions[LANES];
    for (int i = 0; i < LANES; i++) {
      const piece *lane = &pieces[i < count ? i : 0];
      positions[i] = lane->start + (slot < lane->length ? slot : lane->length - 1);
      const int32_t above = csr_column(&csr, positions[i]) - s.base;
      if (s.column_bytes == 2)
        ((uint16_t *)at)[i] = (uint16_t)above;
      else
        ((int32_t *)at)[i] = above;
    }
    put_values(p, s.codec, positions, at + LANES * s.column_bytes);
  }
}

void pack_slice(packer *p, const piece *pieces, int count) {
  const slice s = describe_slice(p, pieces, count);
  const slice_fields f = fields_of_slice(&s, s.codec, s.column_bytes, p->values.format);
  char *record = claim(p, f.end);
  if (record) put_slice(p, s, &f, pieces, count, record);

  int64_t entries = 0;
  for (int i = 0; i < count; i++) entries += pieces[i].length;
  p->slices++;
  p->cost += (s.slots + 2) * LANES;
  p->census.by_codec[s.codec] += entries;
  if (s.column_bytes == 2) p->census.with_short_columns += entries;
}
