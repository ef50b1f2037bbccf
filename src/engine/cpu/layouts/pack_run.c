#include "cpu/layouts/pack.h"

static int64_t every_slot(int slots) {
  return slots > LAST_VARYING_BIT ? -1 : (int64_t)((UINT64_C(1) << slots) - 1);
}

static int64_t find_varying(const packer *p, const remainder_of_row *rows, int32_t count, int slots) {
  const uint64_t all = (uint64_t)every_slot(slots);
  const value_array values = p->values;
  const int64_t first = rows->entries.start;
  uint64_t varying = p->updatable ? all : 0;
  const size_t row_bytes = slots * values.format.size;
  if (rows[count - 1].entries.start == first + (int64_t)(count - 1) * slots && /* with nothing between them */
      memcmp(value_address(&values, first), value_address(&values, first + slots), (count - 1) * row_bytes) ==
          0)
    return (int64_t)varying;
  for (const remainder_of_row *r = rows + 1; r < rows + count && varying != all; r++) {
    const int64_t start = r->entries.start;
    if (memcmp(value_address(&values, start), value_address(&values, first), row_bytes) == 0) continue;
    for (int slot = 0; slot < slots; slot++)
      varying |= (uint64_t)!same_bits(value_at(&values, start + slot), value_at(&values, first + slot))
                 << (slot < LAST_VARYING_BIT ? slot : LAST_VARYING_BIT);
  }
  return (int64_t)varying;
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

void pack_run(packer *p, remainder_of_row *rows, int32_t count, int slots) {
  run r = {.codec = CODEC_CONSTANT,
           .slots = (uint16_t)slots,
           .first_row = (uint16_t)rows->row,
           .varying = find_varying(p, rows, count, slots)};
  if (r.varying && count > LANES) count -= count % LANES;
  if (r.varying) r.codec = p->updatable ? CODEC_FULL : or_dictionary(p, codec_of_rows(p, rows, count, slots));
  if (count < LANES && r.codec != CODEC_FULL) return;
  if (count < LANES) r.varying = every_slot(slots);
  r.rows = (uint32_t)count;
  const run_fields f = fields_of_run(&r, r.codec, p->values.format);
  char *record = pack_claim(p, f.end);
  if (record) put_run(p, r, &f, rows, record);
  for (int32_t i = 0; i < count; i++) rows[i].entries.start += slots;

  const int64_t entries = (int64_t)count * slots, varying = count * (int64_t)varying_slots(&r);
  p->runs++;
  p->cost += (entries + 2 * varying) / 4;
  p->census.in_runs += entries;
  p->census.by_codec[r.codec] += varying;
  p->census.by_codec[CODEC_CONSTANT] += entries - varying;
}
