#include "cpu/layouts/pack.h"

char *pack_claim(packer *p, size_t bytes) {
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

/* Rows that follow each other in the array are looked at together. */
codec codec_of_rows(const packer *p, const remainder_of_row *rows, int32_t count, int64_t most) {
  codec longest = count ? shortest_codec(&p->values, rows->entries.start, 1) : CODEC_SHORT;
  for (const remainder_of_row *r = rows; r < rows + count && longest != CODEC_FULL;) {
    span all = {r->entries.start, r->entries.start};
    for (; r < rows + count && r->entries.start == all.end; r++)
      all.end += length_of(r) < most ? length_of(r) : most;
    const codec c = shortest_codec(&p->values, all.start, all.end - all.start);
    if (c > longest) longest = c;
  }
  return longest;
}

void pack_dictionary(packer *p) {
  const size_t size = p->values.format.size, count = (size_t)p->dictionary->size;
  char *table = pack_claim(p, count * size);
  for (size_t i = 0; table && i < count; i++) copy_value(table + i * size, &p->dictionary->values[i], size);
}

static void put_forecast(packer *p, const x_lines *stretches, uint32_t count) {
  const forecast f = {CODEC_COUNT, count};
  char *record = pack_claim(p, forecast_bytes(&f));
  if (!record) return;
  *(forecast *)record = f;
  memcpy(record + sizeof f, stretches, count * sizeof *stretches);
  p->slices++;
}

/* A stretch runs from the first to the last line that is read of a page of 64. A page whose place in the
 * table is taken goes unlisted. */
void pack_forecast(packer *p, const remainder_of_row *rows, int32_t count) {
  enum { PAGES = 512, PAGE_LINES = 64, LEAST_ENTRIES = 2 * PAGES, MOST_LINES = 10000 };
  int64_t entries = 0, lines = 0;
  for (int32_t i = 0; i < count; i++) entries += length_of(&rows[i]);
  if (entries < LEAST_ENTRIES) return;

  const int shift = __builtin_ctzll(CACHE_LINE / p->values.format.size);
  uint32_t pages[PAGES] = {0};
  uint64_t read[PAGES] = {0};
  /* Longer rows share more of their lines, so a sample of them serves. */
  const int64_t length = entries / count, step = length < 8 ? 1 : length < 12 ? 2 : 3;
  for (int64_t i = 0; i < count; i += step)
    for (const int32_t *column = p->columns + rows[i].entries.start;
         column < p->columns + rows[i].entries.end; column++) {
      const uint32_t line = (uint32_t)*column >> shift, page = line / PAGE_LINES;
      if (!read[page % PAGES]) pages[page % PAGES] = page;
      read[page % PAGES] |= (uint64_t)(pages[page % PAGES] == page) << line % PAGE_LINES;
    }

  x_lines found[PAGES];
  uint32_t stretches = 0;
  for (int i = 0; i < PAGES; i++) {
    if (!read[i]) continue;
    const int first = __builtin_ctzll(read[i]), end = PAGE_LINES - __builtin_clzll(read[i]);
    found[stretches++] = (x_lines){(int32_t)((pages[i] * PAGE_LINES + first) << shift), end - first};
    lines += end - first;
  }
  if (lines <= MOST_LINES && 2 * lines <= entries) put_forecast(p, found, stretches);
}

void pack_forecast_ahead(packer *p, const remainder_of_row *r) {
  if (length_of(r) <= 3 * SLICE_ENTRIES) return;
  const int32_t *soon = p->columns + r->entries.start + 2 * SLICE_ENTRIES;
  const int64_t lines =
      ((int64_t)soon[SLICE_ENTRIES] - soon[0]) * (int64_t)p->values.format.size / CACHE_LINE + 1;
  if (lines > 0 && lines <= SLICE_ENTRIES) put_forecast(p, &(x_lines){soon[0], (int32_t)lines}, 1);
}
