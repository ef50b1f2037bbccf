/* The entries, line by line. Each block of lines is cut into pieces that threads parse straight into the
 * list, while the caller's thread reads the next block. A piece cannot know what came before it, so one that
 * fails or disagrees with its predecessors is parsed again in turn, which finds the file's first fault. */
#include "formats/listing_entries.h"

#include <inttypes.h>

#include "base/threads.h"
#include "formats/table_line.h"
#include "formats/table_shape.h"

enum { PIECES = 64, PARALLEL_BYTES = 1 << 16 };

static inline weft_status read_index(cursor *t, const char *what, int64_t size, int32_t *index) {
  int64_t written = 0;
  TRY(text_integer(t, what, &written));
  TRY(check_index(what, written, size));
  *index = (int32_t)(written - 1);
  return WEFT_OK;
}

static inline weft_status read_value(const listing_header *h, cursor *t, weft_type type, double value[2]) {
  if (h->numbers > 0) TRY(text_real(t, "value", is_single_type(type), &value[0]));
  if (h->numbers < 2) return WEFT_OK;
  TRY(text_real(t, "imaginary part", type == WEFT_CF32, &value[1]));
  return check_imaginary(type, value[1]);
}

static weft_status refuse_surplus(const listing_header *h, const cursor *t) {
  static const char *const announced[] = {"no values (a pattern)", "one real value an entry",
                                          "one complex value an entry"};
  return FAIL(WEFT_ERROR_FORMAT, "extra field %s: the banner announces %s", text_quote_word(t).text,
              announced[h->numbers]);
}

static inline weft_status read_market_line(const listing_header *h, piece *p, const coo *entries) {
  int32_t row = 0, column = 0;
  double value[2] = {1, 0};
  if (entries->count + p->count >= h->entries)
    return FAIL(WEFT_ERROR_FORMAT, "more entries than the %" PRId64 " that the header announces", h->entries);
  if (!h->is_dense) TRY(read_index(&p->lines, "row index", h->rows, &row));
  if (!h->is_dense && !h->is_vector) TRY(read_index(&p->lines, "column index", h->cols, &column));
  TRY(read_value(h, &p->lines, entries->type, value));
  if (text_has_word(&p->lines)) return refuse_surplus(h, &p->lines);
  if (h->symmetry != WEFT_SYMMETRY_GENERAL && !h->is_dense)
    TRY(check_triangle(h->symmetry, row, column, value, &p->seen));
  coo_put(entries, p->place + p->count++, row, column, value);
  return WEFT_OK;
}

/* Takes and returns the piece by value, so that threads share no cache line while they parse. */
static piece parse(const listing_header *h, piece p, const coo *entries) {
  for (; p.lines.at < p.lines.end; text_next_line(&p.lines)) {
    if (h->format)
      p.status = table_read_line(h, &p, entries);
    else if (text_has_word(&p.lines))
      p.status = read_market_line(h, &p, entries);
    if (p.status != WEFT_OK) break;
  }
  return p;
}

/* The most entries that a piece of so many lines can hold. A value and what ends it take two bytes. */
static int64_t room_for(const listing_header *h, const piece *p, int64_t lines) {
  const int64_t by_bytes = (p->lines.end - p->lines.at) / 2;
  return h->format != WEFT_FORMAT_TABLE ? lines : lines * h->cols < by_bytes ? lines * h->cols : by_bytes;
}

/* Cuts a block into pieces, each with room in the list, and moves `place` past them. Returns the number of
 * lines. */
static int64_t cut(const listing_header *h, cursor block, int64_t *place, piece pieces[PIECES]) {
  const ptrdiff_t bytes = block.end - block.at;
  cursor rest = block;
  for (int i = 0; i < PIECES; i++) {
    const char *first = rest.at, *aim = block.at + bytes * (i + 1) / PIECES;
    if (aim > first) {
      rest.at = aim - 1;
      text_next_line(&rest);
    }
    pieces[i] = (piece){.lines = {.at = first, .end = rest.at}};
  }
  int64_t counts[PIECES], total = 0;
#pragma omp taskloop grainsize(4) shared(counts)
  for (int i = 0; i < PIECES; i++) counts[i] = text_count_lines(pieces[i].lines);
  for (int i = 0; i < PIECES; total += counts[i++]) {
    pieces[i].lines.line = block.line + total;
    pieces[i].place = *place;
    *place += room_for(h, &pieces[i], counts[i]);
  }
  return total;
}

/* Parses the block at `t` and moves to the next. */
static weft_status read_block(source *s, cursor *t, const listing_header *h, int *seen, coo *entries) {
  piece pieces[PIECES], parsed[PIECES];
  int64_t room = entries->count;
  const int64_t lines = cut(h, *t, &room, pieces);
  TRY(coo_reserve(entries, room));

  cursor next = {.line = t->line + lines};
  weft_status fetched = WEFT_OK;
#pragma omp taskgroup
  {
#pragma omp taskloop nogroup grainsize(1) shared(pieces, parsed)
    for (int i = 0; i < PIECES; i++) parsed[i] = parse(h, pieces[i], entries);
    fetched = source_next(s, &next);
  }

  for (int i = 0; i < PIECES; i++) {
    piece p = parsed[i];
    if (p.status != WEFT_OK || (p.seen | *seen) == SEEN_BOTH || entries->count + p.count > h->entries) {
      pieces[i].seen = *seen;
      p = parse(h, pieces[i], entries);
      *t = p.lines;
      return p.status;
    }
    *seen |= p.seen;
    coo_append_from(entries, p.place, p.count);
  }
  *t = next;
  return fetched;
}

static weft_status read_blocks(source *s, cursor *t, const listing_header *header, double memory_limit,
                               coo *entries) {
  int seen = 0;
  do {
    TRY(read_block(s, t, header, &seen, entries));
    if (coo_peak_bytes(entries, entries->count) > memory_limit)
      return FAIL(WEFT_ERROR_MEMORY, "the %" PRId64 " entries so far are too many for %.3g GB of memory",
                  entries->count, memory_limit / 1e9);
  } while (t->at < t->end);
  t->line--;
  if (!header->format && entries->count < header->entries)
    return FAIL(WEFT_ERROR_FORMAT,
                "the file ends after %" PRId64 " of the %" PRId64 " entries that its header announces",
                entries->count, header->entries);
  return WEFT_OK;
}

weft_status listing_read_entries(source *s, cursor *t, const listing_header *header,
                                 const read_request *request, coo *entries) {
  *entries = (coo){.type = type_to_read(request, header->numbers == 2), .symmetry = header->symmetry};
  if (!header->format)
    TRY(coo_set_shape(entries, header->rows, header->cols, header->is_dense ? header->entries : 0,
                      request->memory_limit));

  /* Tasks in one region, not a region a block: on a busy machine, each barrier would wait for every thread.
   */
  weft_status status = WEFT_OK;
#pragma omp parallel num_threads(threads_if(!s->ended || t->end - t->at > PARALLEL_BYTES))
#pragma omp master
  status = read_blocks(s, t, header, request->memory_limit, entries);
  TRY(status);

  if (header->format) table_find_shape(header, entries);
  TRY(coo_set_shape(entries, entries->rows, entries->cols, entries->count, request->memory_limit));
  return header->is_dense ? coo_position_dense(entries, !header->format) : WEFT_OK;
}
