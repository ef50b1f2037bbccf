/* The entries, one a line. Each block of lines is cut into pieces that threads parse straight into the list,
 * while the caller's thread reads the next block. A piece cannot know what came before it, so one that fails
 * or disagrees with its predecessors is parsed again in turn, which finds the file's first fault. */
#include <inttypes.h>

#include "base/threads.h"
#include "formats/market.h"

enum { PIECES = 64, PARALLEL_BYTES = 1 << 16 };
enum { LOWER = 1, UPPER = 2, BOTH = LOWER | UPPER };

typedef struct {
  cursor lines;
  int64_t place; /* of its first entry in the list */
  int64_t count;
  int triangles; /* in which there have been entries */
  weft_status status;
} piece;

static weft_status refuse_index(const market_header *h, const char *what, int64_t index, int64_t size) {
  if (h->listing == LISTING_EDGES)
    return FAIL(WEFT_ERROR_FORMAT, "the %s %" PRId64 " is out of range: 0 to %" PRId64, what, index,
                size - 1);
  return FAIL(WEFT_ERROR_FORMAT, "the %s %" PRId64 " is out of range: 1 to %" PRId64 "%s", what, index, size,
              index == 0 ? " (Matrix Market counts from 1)" : "");
}

static inline weft_status read_index(const market_header *h, cursor *t, const char *what, int64_t size,
                                     int32_t *index) {
  const bool edges = h->listing == LISTING_EDGES;
  int64_t written = 0;
  TRY(text_integer(t, what, edges, &written));
  if ((uint64_t)(written - !edges) >= (uint64_t)size) return refuse_index(h, what, written, size);
  *index = (int32_t)(written - !edges);
  if (edges) {
    text_skip_blanks(t);
    t->at += *t->at == ',';
  }
  return WEFT_OK;
}

static inline weft_status read_position(const market_header *h, cursor *t, int32_t *row, int32_t *column) {
  const bool edges = h->listing == LISTING_EDGES;
  for (int i = 0; i < h->labels; i++) (void)text_cell(t, h->separator);
  TRY(read_index(h, t, edges ? "source node" : "row index", h->rows, row));
  return h->is_vector ? WEFT_OK : read_index(h, t, edges ? "target node" : "column index", h->cols, column);
}

static inline weft_status read_value(const market_header *h, cursor *t, weft_type type, double value[2]) {
  if (h->numbers > 0) TRY(text_real(t, "value", is_single_type(type), &value[0]));
  if (h->numbers < 2) return WEFT_OK;
  const bool kept = parts_of(type) == 2;
  TRY(text_real(t, "imaginary part", kept && is_single_type(type), &value[1]));
  if (kept || value[1] == 0) return WEFT_OK;
  return FAIL(WEFT_ERROR_FORMAT, "the value has an imaginary part, which %s cannot hold: choose c%s",
              weft_type_name(type), weft_type_name(type));
}

static weft_status refuse_surplus(const market_header *h, const cursor *t) {
  static const char *const announced[] = {"no values (a pattern)", "one real value an entry",
                                          "one complex value an entry"};
  if (h->listing == LISTING_EDGES)
    return FAIL(WEFT_ERROR_FORMAT, "extra field %s: an edge is two nodes and, if the first has one, a weight",
                text_quote_word(t).text);
  return FAIL(WEFT_ERROR_FORMAT, "extra field %s: the banner announces %s", text_quote_word(t).text,
              announced[h->numbers]);
}

static inline weft_status check_triangle(weft_symmetry symmetry, int32_t row, int32_t column,
                                         const double value[2], int *triangles) {
  *triangles |= (row > column ? LOWER : 0) | (row < column ? UPPER : 0);
  if (*triangles == BOTH)
    return FAIL(WEFT_ERROR_FORMAT,
                "entry (%d, %d) makes both triangles, but a %s file lists one: if it lists the whole matrix, "
                "its banner should say general",
                row + 1, column + 1, weft_symmetry_name(symmetry));
  if (symmetry == WEFT_SYMMETRY_SKEW && row == column && (value[0] != 0 || value[1] != 0))
    return FAIL(WEFT_ERROR_FORMAT, "the diagonal of a skew-symmetric matrix must be zero");
  return WEFT_OK;
}

static inline weft_status read_entry(const market_header *h, piece *p, const coo *entries) {
  int32_t row = 0, column = 0;
  double value[2] = {1, 0};
  if (h->listing != LISTING_ARRAY) TRY(read_position(h, &p->lines, &row, &column));
  TRY(read_value(h, &p->lines, entries->type, value));
  if (text_has_word(&p->lines)) return refuse_surplus(h, &p->lines);
  if (h->symmetry != WEFT_SYMMETRY_GENERAL && h->listing != LISTING_ARRAY)
    TRY(check_triangle(h->symmetry, row, column, value, &p->triangles));

  const int64_t place = p->place + p->count++;
  const int parts = parts_of(entries->type);
  entries->row[place] = row;
  entries->column[place] = column;
  for (int part = 0; part < parts; part++)
    set_part(entries->values, entries->type, place * parts + part, value[part]);
  return WEFT_OK;
}

/* Takes and returns the piece by value, so that threads share no cache line while they parse. */
static piece parse(const market_header *h, piece p, const coo *entries) {
  for (; p.lines.at < p.lines.end; text_next_line(&p.lines)) {
    if (!text_has_word(&p.lines)) continue;
    if (entries->count + p.count < h->entries)
      p.status = read_entry(h, &p, entries);
    else
      p.status =
          FAIL(WEFT_ERROR_FORMAT, "more entries than the %" PRId64 " that the header announces", h->entries);
    if (p.status != WEFT_OK) break;
  }
  return p;
}

/* Cuts a block into pieces, each with room in the list for an entry a line. Returns the number of lines. */
static int64_t cut(cursor block, int64_t place, piece pieces[PIECES]) {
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
    pieces[i].place = place + total;
  }
  return total;
}

/* Parses the block at `t` and moves to the next. */
static weft_status read_block(source *s, cursor *t, const market_header *h, int *triangles, coo *entries) {
  piece pieces[PIECES], parsed[PIECES];
  const int64_t lines = cut(*t, entries->count, pieces);
  TRY(coo_reserve(entries, entries->count + lines));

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
    if (p.status != WEFT_OK || (p.triangles | *triangles) == BOTH || entries->count + p.count > h->entries) {
      pieces[i].triangles = *triangles;
      p = parse(h, pieces[i], entries);
      *t = p.lines;
      return p.status;
    }
    *triangles |= p.triangles;
    coo_append_from(entries, p.place, p.count);
  }
  *t = next;
  return fetched;
}

static weft_status read_blocks(source *s, cursor *t, const market_header *header, double memory_limit,
                               coo *entries) {
  int triangles = 0;
  do {
    TRY(read_block(s, t, header, &triangles, entries));
    if (coo_peak_bytes(entries, entries->count) > memory_limit)
      return FAIL(WEFT_ERROR_MEMORY, "the %" PRId64 " entries so far are too many for %.3g GB of memory",
                  entries->count, memory_limit / 1e9);
  } while (t->at < t->end);
  t->line--;
  if (header->listing != LISTING_EDGES && entries->count < header->entries)
    return FAIL(WEFT_ERROR_FORMAT,
                "the file ends after %" PRId64 " of the %" PRId64 " entries that its header announces",
                entries->count, header->entries);
  return WEFT_OK;
}

/* Tasks in one region, not a region a block: on a busy machine, each barrier would wait for every thread. */
weft_status market_read_entries(source *s, cursor *t, const market_header *header, double memory_limit,
                                coo *entries) {
  weft_status status = WEFT_OK;
#pragma omp parallel num_threads(threads_if(!s->ended || t->end - t->at > PARALLEL_BYTES))
#pragma omp master
  status = read_blocks(s, t, header, memory_limit, entries);
  return status;
}
