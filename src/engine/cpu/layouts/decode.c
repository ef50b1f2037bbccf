#include "base/threads.h"
#include "cpu/layouts/encode.h"
#include "cpu/layouts/values.h"

typedef struct {
  value_array dictionary; /* of the task that is being read */
  int64_t *next;          /* for each row of its band: where the row's next entry goes */
  int32_t *columns;       /* NULL: only count */
  char *values;
  const cpu_renewal *renewal; /* in place of those two: write the stored values */
  const char *in_order;       /* its values, if they are the entries' own, in order */
} decoder;

/* `code` is the value in that codec; for a constant, the value itself. */
static inline __attribute__((always_inline)) void put_entry(const decoder *d, int32_t row, int32_t column,
                                                            codec c, const char *code) {
  const size_t position = (size_t)d->next[row]++;
  const value_format format = d->dictionary.format;
  if (d->in_order) {
    copy_value((char *)code, d->in_order + position * format.size, format.size);
    return;
  }
  if (d->renewal)
    feed_value(&d->renewal->feed, d->renewal->origins ? d->renewal->origins[position] : (int64_t)position,
               (char *)code);
  if (!d->columns) return;
  d->columns[position] = column;
  char *value = d->values + position * format.size;
  if (c == CODEC_SHORT || c == CODEC_NARROW)
    lengthen(format, c, code, value);
  else
    copy_value(value, c == CODEC_DICTIONARY ? value_address(&d->dictionary, (uint8_t)*code) : code,
               format.size);
}

/* Each returns the next record. They work on copies, which no store of a value can alias. */

static const char *decode_run(decoder own, const char *record) {
  const decoder *d = &own;
  const run header = *(const run *)record, *r = &header;
  const value_format format = d->dictionary.format;
  const run_fields f = fields_of_run(r, r->codec, format);
  const size_t code_bytes = codec_bytes(r->codec, format);
  const int32_t *columns = (const int32_t *)(record + f.columns);
  for (int32_t row = 0; row < (int32_t)r->rows; row++) {
    const char *constant = record + f.constants;
    const char *code = record + f.chunks + row / LANES * f.chunk_bytes + row % LANES * code_bytes;
    for (int slot = 0; slot < r->slots; slot++) {
      if (r->varying >> slot & 1) {
        put_entry(d, r->first_row + row, columns[slot] + row, r->codec, code);
        code += LANES * code_bytes;
      } else {
        put_entry(d, r->first_row + row, columns[slot] + row, CODEC_CONSTANT, constant);
        constant += format.size;
      }
    }
  }
  return record + f.end;
}

static const char *decode_slice(decoder own, const char *record) {
  const decoder *d = &own;
  const slice header = *(const slice *)record, *s = &header;
  const slice_fields f = fields_of_slice(s, s->codec, s->column_bytes, d->dictionary.format);
  const size_t code_bytes = codec_bytes(s->codec, d->dictionary.format);
  for (int lane = 0; lane < LANES; lane++)
    for (int slot = 0; slot < s->slots; slot++) {
      if (slot >= s->full_slots && lane >= record[f.lanes + slot - s->full_slots]) break;
      const char *at = record + f.slots + slot * f.slot_bytes;
      const int32_t above = s->column_bytes == 2 ? ((const uint16_t *)at)[lane] : ((const int32_t *)at)[lane];
      const char *code =
          s->codec == CODEC_CONSTANT ? record + f.constant : at + LANES * s->column_bytes + lane * code_bytes;
      put_entry(d, s->rows[lane], s->base + above, s->codec, code);
    }
  return record + f.end;
}

/* One thread reads all the parts of a band, in their order. */
static void decode_bands(const cpu_matrix *a, int64_t *next, int32_t *columns, void *values,
                         const cpu_renewal *renewal) {
#pragma omp parallel for schedule(dynamic) num_threads(threads_if(a->task_count > 1))
  for (const task *band = a->tasks; band < a->tasks + a->task_count; band++)
    for (const task *t = band; band->part == 0 && t < band + band->parts; t++) {
      const decoder d = {
          value_array_of(a->streams + t->start, a->type),
          next + t->first_row,
          columns,
          values,
          renewal,
          renewal && !renewal->origins && !renewal->feed.from.starts.data ? renewal->feed.from.values : NULL};
      if (renewal && t == band)
        memcpy(d.next, renewal->offsets + t->first_row, (size_t)t->rows * sizeof *next);
      const char *at = d.dictionary.data + padded((size_t)t->dictionary_size * d.dictionary.format.size);
      for (int32_t i = 0; i < t->runs; i++) at = decode_run(d, at);
      for (int32_t i = 0; i < t->slices; i++) at = decode_slice(d, at);
    }
}

/* offsets[row + 1] is first the row's length, then its start, and as its entries arrive becomes its end. */
void cpu_decode(const cpu_matrix *a, int64_t *offsets, int32_t *columns, void *values) {
  memset(offsets, 0, (size_t)(a->rows + 1) * sizeof *offsets);
  decode_bands(a, offsets + 1, NULL, NULL, NULL);
  for (int64_t row = 0, start = 0; row < a->rows; row++) {
    const int64_t length = offsets[row + 1];
    offsets[row + 1] = start;
    start += length;
  }
  decode_bands(a, offsets + 1, columns, values, NULL);
}

void cpu_renew(cpu_matrix *a, const cpu_renewal *renewal) {
  decode_bands(a, renewal->scratch, NULL, NULL, renewal);
}
