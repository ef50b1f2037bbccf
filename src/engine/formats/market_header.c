/* What comes before the entries:
 *
 *   a title, which is skipped
 *   %%MatrixMarket matrix|vector coordinate|array real|integer|complex|pattern general|symmetric|...
 *   % comments
 *   rows [columns] [entries] */
#include <inttypes.h>
#include <string.h>

#include "formats/edge_columns.h"
#include "formats/market.h"

enum { LONGEST_TITLE = 1000 /* lines */ };

typedef struct {
  const char *word;
  int meaning;
} spelling;

static const spelling objects[] = {{"matrix", false}, {"vector", true}, {0}};
static const spelling listings[] = {{"coordinate", LISTING_COORDINATE}, {"array", LISTING_ARRAY}, {0}};
static const spelling fields[] = {{"real", 1},   {"integer", 1}, {"complex", 2},          {"pattern", 0},
                                  {"double", 1}, {"float", 1},   {"unsigned-integer", 1}, {0}};
/* The standard words come first, in the order of the enum. */
static const spelling symmetries[] = {{"general", WEFT_SYMMETRY_GENERAL},
                                      {"symmetric", WEFT_SYMMETRY_SYMMETRIC},
                                      {"skew-symmetric", WEFT_SYMMETRY_SKEW},
                                      {"hermitian", WEFT_SYMMETRY_HERMITIAN},
                                      {"skew_symmetric", WEFT_SYMMETRY_SKEW},
                                      {"unsymmetric", WEFT_SYMMETRY_GENERAL},
                                      {0}};

const char *weft_symmetry_name(weft_symmetry symmetry) {
  return (unsigned)symmetry <= WEFT_SYMMETRY_HERMITIAN ? symmetries[symmetry].word : NULL;
}

static bool starts_with(const cursor *t, const char *bytes) {
  return (size_t)(t->end - t->at) >= strlen(bytes) && memcmp(t->at, bytes, strlen(bytes)) == 0;
}

static void skip_byte_order_mark(cursor *t) {
  static const char mark[] = "\xEF\xBB\xBF";
  if (starts_with(t, mark)) t->at += strlen(mark);
}

static weft_status start(source *s, cursor *t) {
  TRY(source_next(s, t));
  if (starts_with(t, "\xFF\xFE") || starts_with(t, "\xFE\xFF"))
    return FAIL(WEFT_ERROR_FORMAT, "the text is UTF-16: save it as UTF-8, or use iconv -f UTF-16 -t UTF-8");
  skip_byte_order_mark(t);
  if (t->at == t->end) return FAIL(WEFT_ERROR_FORMAT, "the file is empty");
  const size_t bytes = (size_t)(t->end - t->at);
  if (memchr(t->at, '\0', bytes < 16 ? bytes : 16))
    return FAIL(WEFT_ERROR_FORMAT, "this is compressed or binary data, not text");
  return WEFT_OK;
}

/* After this, only the end of the stream leaves the cursor at the end of its block. */
static weft_status next_line(source *s, cursor *t) {
  text_next_line(t);
  return t->at < t->end ? WEFT_OK : source_next(s, t);
}

static bool take_banner_word(cursor *t) {
  skip_byte_order_mark(t);
  return text_take(t, "%%matrixmarket") || text_take(t, "%matrixmarket");
}

/* Their third line is a type, such as RUA, and then the sizes. */
static bool is_boeing_type_line(cursor t) {
  static const char *const letters[] = {"RCPIQrcpiq", "SUHZRsuhzr", "AEae"};
  for (int i = 0; i < 3; i++, t.at++)
    if (!*t.at || !strchr(letters[i], *t.at)) return false;
  return is_blank(*t.at) && text_has_word(&t) && is_digit(*t.at);
}

static weft_status refuse_boeing(void) {
  return FAIL(WEFT_ERROR_FORMAT, "this is a Harwell-Boeing or Rutherford-Boeing file, which Weft does not "
                                 "read: use the matrix's Matrix Market form");
}

static weft_status find_banner(source *s, cursor *t) {
  const quotation opening = text_quote_line(t);
  bool boeing = false, numbers = false;
  while (t->at < t->end && t->line <= LONGEST_TITLE) {
    if (take_banner_word(t)) return WEFT_OK;
    boeing = boeing || (t->line == 3 && is_boeing_type_line(*t));
    numbers = numbers || is_digit(*t->at);
    TRY(next_line(s, t));
  }
  t->line = 1;
  if (boeing) return refuse_boeing();
  return FAIL(WEFT_ERROR_FORMAT, "there is no %%%%MatrixMarket banner: the file begins %s%s", opening.text,
              numbers ? "; if it is an edge list, choose the format \"edges\"" : "");
}

static weft_status choose(cursor *t, const spelling *words, const char *what, const char *choices,
                          int *meaning) {
  for (; words->word; words++) {
    *meaning = words->meaning;
    if (text_take(t, words->word)) return WEFT_OK;
  }
  if (!text_has_word(t)) return FAIL(WEFT_ERROR_FORMAT, "the banner ends before its %s: %s", what, choices);
  return FAIL(WEFT_ERROR_FORMAT, "the banner's %s is %s, not %s", what, text_quote_word(t).text, choices);
}

static weft_status read_banner(cursor *t, market_header *header) {
  int is_vector = 0, format = 0, numbers = 0, symmetry = 0;
  TRY(choose(t, objects, "object", "matrix or vector", &is_vector));
  TRY(choose(t, listings, "format", "coordinate or array", &format));
  TRY(choose(t, fields, "field", "real, integer, complex or pattern", &numbers));
  TRY(choose(t, symmetries, "symmetry", "general, symmetric, skew-symmetric or hermitian", &symmetry));
  if (text_has_word(t))
    return FAIL(WEFT_ERROR_FORMAT, "the banner goes on after its symmetry: %s", text_quote_line(t).text);
  if (numbers == 0 && format == LISTING_ARRAY) return FAIL(WEFT_ERROR_FORMAT, "an array cannot be a pattern");
  if (is_vector && symmetry != WEFT_SYMMETRY_GENERAL)
    return FAIL(WEFT_ERROR_FORMAT, "a vector cannot be %s", weft_symmetry_name(symmetry));
  if (numbers == 0 && (symmetry == WEFT_SYMMETRY_SKEW || symmetry == WEFT_SYMMETRY_HERMITIAN))
    return FAIL(WEFT_ERROR_FORMAT, "a pattern cannot be %s", weft_symmetry_name(symmetry));
  *header =
      (market_header){.listing = format, .is_vector = is_vector, .numbers = numbers, .symmetry = symmetry};
  return WEFT_OK;
}

static weft_status read_size(cursor *t, const char *what, int64_t largest, int64_t *size) {
  TRY(text_integer(t, what, false, size));
  if (*size < 0) return FAIL(WEFT_ERROR_FORMAT, "the %s is negative: %" PRId64, what, *size);
  if (*size > largest)
    return FAIL(WEFT_ERROR_UNSUPPORTED, "the %s, %" PRId64 ", is too large: Weft's limit is %" PRId64, what,
                *size, largest);
  return WEFT_OK;
}

static int64_t array_entries(const market_header *h) {
  if (h->symmetry == WEFT_SYMMETRY_GENERAL) return h->rows * h->cols;
  return h->rows * (h->symmetry == WEFT_SYMMETRY_SKEW ? h->rows - 1 : h->rows + 1) / 2;
}

static weft_status read_sizes(cursor *t, market_header *h) {
  h->cols = 1;
  TRY(read_size(t, "number of rows", WEFT_MAX_DIMENSION, &h->rows));
  if (!h->is_vector) TRY(read_size(t, "number of columns", WEFT_MAX_DIMENSION, &h->cols));
  if (h->listing == LISTING_ARRAY)
    h->entries = array_entries(h);
  else
    TRY(read_size(t, "number of entries", INT64_MAX, &h->entries));
  if (text_has_word(t))
    return FAIL(WEFT_ERROR_FORMAT, "the size line has more than the banner calls for: %s",
                text_quote_line(t).text);
  if (h->symmetry != WEFT_SYMMETRY_GENERAL && h->rows != h->cols)
    return FAIL(WEFT_ERROR_FORMAT, "a %s matrix must be square, not %" PRId64 " x %" PRId64,
                weft_symmetry_name(h->symmetry), h->rows, h->cols);
  return WEFT_OK;
}

weft_status market_read_header(source *s, cursor *t, market_header *header) {
  TRY(start(s, t));
  TRY(find_banner(s, t));
  TRY(read_banner(t, header));
  do {
    TRY(next_line(s, t));
  } while (t->at < t->end && !text_has_word(t));
  if (t->at < t->end) return read_sizes(t, header);
  t->line--;
  return FAIL(WEFT_ERROR_FORMAT, "the file ends before its size line");
}

weft_status edges_read_header(source *s, cursor *t, market_header *header) {
  TRY(start(s, t));
  column_names names = {0};
  while (t->at < t->end) {
    skip_byte_order_mark(t);
    const cursor line = *t;
    if (take_banner_word(t)) return FAIL(WEFT_ERROR_FORMAT, "this is a Matrix Market file, not an edge list");
    const bool named = !names.count && column_names_read(line, &names);
    if (!named && text_has_word(t)) {
      *header = (market_header){.listing = LISTING_EDGES,
                                .rows = WEFT_MAX_DIMENSION,
                                .cols = WEFT_MAX_DIMENSION,
                                .entries = INT64_MAX};
      return columns_match(&names, line, header, &t->line);
    }
    TRY(next_line(s, t));
  }
  t->line--;
  return FAIL(WEFT_ERROR_FORMAT, "the file has no edges");
}
