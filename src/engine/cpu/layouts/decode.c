#include "base/threads.h"
#include "cpu/csr/transpose.h"
#include "cpu/layouts/encode.h"
#include "cpu/layouts/share.h"
#include "cpu/layouts/values.h"

#define INLINE static inline __attribute__((always_inline))

typedef struct {
  value_array dictionary; /* of the task that is being read */
  int64_t *next;          /* for each row of its band: where the row's next entry goes */
  uint8_t *filled;        /* in place of `next`, a bit to set for each row that has an entry */

  /* With none of these, `next` only counts. */
  int32_t *columns;
  char *values;
  const transposing *tally;   /* which counts the entries in each column */
  const cpu_renewal *renewal; /* to write the stored values */
  const char *in_order;       /* its values, if they are the entries' own, in order */
} decoder;

INLINE bool reads_slots(const decoder *d) { return d->columns || d->tally || d->renewal; }

/* Moves a row on by some entries, and returns where those go. */
INLINE int64_t advance(const decoder *d, int32_t row, int entries) {
  if (d->next) return (d->next[row] += entries) - entries;
  d->filled[row / 8] |= (uint8_t)((entries > 0) << row % 8);
  return 0;
}

/* The rest is for one slot. Its lane i is entry starts[i] + step of the CSR, and `codes` its values. */

static void renew_through_feed(const cpu_renewal *renewal, const int64_t *starts, int64_t step, int lanes,
                               char *codes) {
  for (int i = 0; i < lanes; i++)
    feed_value(&renewal->feed, renewal->origins ? renewal->origins[starts[i] + step] : starts[i] + step,
               codes + i * renewal->feed.to->size);
}

/* Writes LANES values in full. For a constant, `codes` is the value itself. */
static void expand(value_array table, codec c, const char *codes, char *values) {
  const size_t size = table.format.size;
  if (c == CODEC_SHORT || c == CODEC_NARROW)
    lengthen(table.format, c, codes, LANES, values);
  else
    for (int i = 0; i < LANES; i++)
      copy_value(values + i * size, c == CODEC_CONSTANT ? codes : value_address(&table, (uint8_t)codes[i]),
                 size);
}

INLINE void move_values(const decoder *d, const int64_t *starts, int64_t step, int lanes, codec c,
                        const char *codes, size_t size) {
  if (d->values) {
    _Alignas(double) char full[LANES * sizeof(bits)];
    if (c != CODEC_FULL) expand(d->dictionary, c, codes, full);
    const char *from = c == CODEC_FULL ? codes : full;
    for (int i = 0; i < lanes; i++) memcpy(d->values + (starts[i] + step) * size, from + i * size, size);
  } else if (d->in_order) {
    for (int i = 0; i < lanes; i++)
      memcpy((char *)codes + i * size, d->in_order + (starts[i] + step) * size, size);
  } else if (d->renewal) {
    renew_through_feed(d->renewal, starts, step, lanes, (char *)codes);
  }
}

/* `lanes` rows of a run from `row` on. */
INLINE void decode_chunk(const decoder *d, const run *r, const run_fields *f, const char *record, int32_t row,
                         int lanes, size_t size) {
  const size_t slot_bytes = lanes_of_run(r) * codec_bytes(r->codec, d->dictionary.format);
  const int32_t *columns = (const int32_t *)(record + f->columns);
  const char *constant = record + f->constants, *codes = record + f->chunks + row / LANES * f->chunk_bytes;
  int64_t starts[LANES];
  for (int i = 0; i < lanes; i++) starts[i] = advance(d, r->first_row + row + i, r->slots);
  for (int slot = 0; reads_slots(d) && slot < r->slots; slot++) {
    const int32_t rise = columns[slot] >= 0, first = rise ? columns[slot] + row : ~columns[slot];
    for (int i = 0; d->columns && i < lanes; i++) d->columns[starts[i] + slot] = first + rise * i;
    for (int i = 0; d->tally && i < lanes; i++) transpose_count(d->tally, first + rise * i);
    const bool varies = slot_varies(r, slot);
    move_values(d, starts, slot, lanes, varies ? r->codec : CODEC_CONSTANT, varies ? codes : constant, size);
    codes += varies ? slot_bytes : 0;
    constant += varies ? 0 : size;
  }
}

/* This and decode_slice() return the next record. They work on copies, which no store of a value can alias.
 */
INLINE const char *decode_run(const decoder *d, const char *record, size_t size) {
  const run r = *(const run *)record;
  const run_fields f = fields_of_run(&r, r.codec, d->dictionary.format);
  int32_t row = 0;
  for (; row + LANES <= r.rows; row += LANES) decode_chunk(d, &r, &f, record, row, LANES, size);
  if (row < r.rows) decode_chunk(d, &r, &f, record, row, r.rows % LANES, size);
  return record + f.end;
}

INLINE void decode_slot(const decoder *d, const slice *s, const slice_fields *f, const char *record,
                        const int64_t *starts, int slot, int lanes, size_t size) {
  const char *at = record + f->slots + slot * f->slot_bytes;
  const int32_t step = s->is_row_slice ? slot * LANES : slot;
  int32_t above[LANES];
  if (s->column_bytes == 2)
    for (int i = 0; i < LANES; i++) above[i] = ((const uint16_t *)at)[i];
  else
    for (int i = 0; i < LANES; i++) above[i] = s->column_bytes ? ((const int32_t *)at)[i] : step + i;
  for (int i = 0; d->columns && i < lanes; i++) d->columns[starts[i] + step] = s->base + above[i];
  for (int i = 0; d->tally && i < lanes; i++) transpose_count(d->tally, s->base + above[i]);
  move_values(d, starts, step, lanes, s->codec,
              s->codec == CODEC_CONSTANT ? record + f->constant : at + LANES * s->column_bytes, size);
}

INLINE const char *decode_slice(const decoder *d, const char *record, size_t size) {
  const slice s = *(const slice *)record;
  const slice_fields f = fields_of_slice(&s, s.codec, s.column_bytes, d->dictionary.format);
  __builtin_prefetch(record + 4 * f.end); /* most slices are as long as their neighbours */
  const uint8_t *lanes = (const uint8_t *)record + f.lanes - s.full_slots;
  uint64_t lengths = s.full_slots * (UINT64_MAX / UINT8_MAX); /* a byte for each lane */
  for (int slot = s.full_slots; slot < s.slots; slot++)
    lengths += UINT64_MAX / UINT8_MAX >> 8 * (LANES - lanes[slot]);
  int64_t starts[LANES];
  for (int i = 0; i < LANES; i++) starts[i] = advance(d, s.rows[i], (uint8_t)(lengths >> 8 * i));
  if (!reads_slots(d)) return record + f.end;
  for (int i = 0; s.is_row_slice && i < LANES; i++) starts[i] = starts[0] + i;
  for (int slot = 0; slot < s.full_slots; slot++) decode_slot(d, &s, &f, record, starts, slot, LANES, size);
  for (int slot = s.full_slots; slot < s.slots; slot++)
    decode_slot(d, &s, &f, record, starts, slot, lanes[slot], size);
  return record + f.end;
}

INLINE void decode_task(const decoder *d, const task *t, size_t size) {
  const char *at = t->stream + padded((size_t)t->dictionary_size * size);
  for (int32_t left = t->runs; left > 0; left--) at = decode_run(d, at, size);
  for (int32_t left = t->slices; left > 0; left--)
    at = *at == CODEC_COUNT ? at + forecast_bytes((const forecast *)at) : decode_slice(d, at, size);
}

/* One thread reads all the parts of a band, in their order. */
static void read_parts(const cpu_matrix *a, const task *first, int32_t parts, const decoder *given) {
  decoder d = *given;
  for (const task *t = first; t < first + parts; t++) {
    d.dictionary = value_array_of(t->stream, a->type);
#define DECODE_TASK(bytes) decode_task(&d, t, bytes)
    WITH_CONSTANT_SIZE(d.dictionary.format.size, DECODE_TASK);
  }
}

void cpu_find_filled_rows(const cpu_matrix *a, const task *band, uint8_t filled[MAX_BAND_ROWS / 8]) {
  memset(filled, 0, ((size_t)band->rows + 7) / 8);
  read_parts(a, band, band->parts, &(decoder){.filled = filled});
}

/* Reads the entries as those from `start` on. d->next[row] is first the row's length, then its start, and as
 * its entries arrive becomes its end. */
static void decode_parts(const cpu_matrix *a, const task *band, int32_t parts, int64_t start,
                         const decoder *d) {
  int64_t *next = d->next;
  memset(next, 0, (size_t)band->rows * sizeof *next);
  read_parts(a, band, parts, &(decoder){.next = next});
  for (int32_t row = 0; row < band->rows; row++) {
    const int64_t length = next[row];
    next[row] = start;
    start += length;
  }
  read_parts(a, band, parts, d);
}

void cpu_decode(const cpu_matrix *a, int64_t *offsets, int32_t *columns, void *values) {
  offsets[0] = 0;
#pragma omp parallel for schedule(guided) num_threads(threads_if(a->task_count > 1))
  for (const task *t = a->tasks; t < a->tasks + a->task_count; t++)
    if (t->part == 0)
      decode_parts(a, t, t->parts, t->first_entry,
                   &(decoder){.next = offsets + 1 + t->first_row, .columns = columns, .values = values});
}

void cpu_renew(cpu_matrix *a, const cpu_renewal *renewal) {
  const bool in_order = !renewal->origins && !renewal->feed.from.starts.data && !renewal->feed.from.half;
  const bool has_every_row = renewal_scratch(a, renewal->threads) == a->rows;
#pragma omp parallel for schedule(guided)                                                                    \
    num_threads(smaller(threads_if(a->task_count > 1), renewal->threads))
  for (const task *t = a->tasks; t < a->tasks + a->task_count; t++) {
    if (t->part > 0) continue;
    const int64_t own = has_every_row ? t->first_row : (int64_t)omp_get_thread_num() * a->max_band_rows;
    const decoder d = {.next = renewal->scratch + own,
                       .renewal = renewal,
                       .in_order = in_order ? renewal->feed.from.values : NULL};
    if (renewal->offsets) {
      memcpy(d.next, renewal->offsets + t->first_row, (size_t)t->rows * sizeof *d.next);
      read_parts(a, t, t->parts, &d);
    } else {
      decode_parts(a, t, t->parts, t->first_entry, &d);
    }
  }
}

static int64_t entries_of(const task *band) { return band[band->parts].first_entry - band->first_entry; }

/* Then each column gets its entries in their order. Their origins would be lost. */
static bool goes_by_parts(const task *band, bool with_origins) {
  for (const task *t = band; t < band + band->parts; t++)
    if (with_origins || t->entries_apart < 0) return false;
  return true;
}

static void give_bands(const void *source, int share, int shares, const transposing *pass) {
  const cpu_matrix *a = source;
  const task *end = a->tasks + first_task_of(a, share + 1, shares);
  csr_matrix rows = pass->room;
  for (const task *t = a->tasks + first_task_of(a, share, shares); t < end; t++) {
    if (t->part > 0) continue;
    int64_t *offsets = host_offsets(&rows);
    memset(offsets, 0, (size_t)(pass->counts ? t->rows : 1) * sizeof *offsets);
    if (pass->counts) {
      read_parts(a, t, t->parts, &(decoder){.next = offsets, .tally = pass});
      continue;
    }
    rows.rows = t->rows;
    const int32_t at_once = goes_by_parts(t, host_origins(pass->result)) ? 1 : t->parts;
    for (const task *first = t; first < t + t->parts; first += at_once) {
      decode_parts(a, first, at_once, 0,
                   &(decoder){.next = offsets + 1, .columns = host_columns(&rows), .values = rows.values});
      transpose_rows(pass, &rows, t->first_row, t->first_entry);
    }
  }
}

weft_status cpu_decode_transposed(const cpu_matrix *a, matrix_variant variant, bool with_origins,
                                  csr_matrix *transposed) {
  row_source source = {.shape = csr_shape(a->rows, a->cols, a->nnz, a->type),
                       .room_rows = a->max_band_rows,
                       .give = give_bands,
                       .data = a};
  for (const task *band = a->tasks; band < a->tasks + a->task_count; band += band->parts) {
    const bool by_parts = goes_by_parts(band, with_origins);
    for (const task *t = band; t < band + band->parts; t++) {
      const int64_t entries = by_parts ? t->entries_apart : entries_of(band);
      if (entries > source.room_entries) source.room_entries = entries;
    }
  }
  return host_transpose(&source, variant, with_origins, transposed);
}
