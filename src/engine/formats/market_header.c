/* What comes before the entries:
 *
 *   a title, which is skipped
 *   %%MatrixMarket matrix|vector coordinate|array real|integer|complex|pattern general|symmetric|...
 *   % comments
 *   rows [columns] [entries] */
#include "formats/market_header.h"

enum { LONGEST_TITLE = 1000 /* lines */ };

typedef struct {
  const char *word;
  int meaning;
} spelling;

static const spelling objects[] = {{"matrix", false}, {"vector", true}, {0}};
static const spelling listings[] = {{"coordinate", false}, {"array", true}, {0}};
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

static weft_status find_banner(source *s, cursor *t) {
  static const char advice[] =
      "; choose the format \"triplets\" for a row, a column and a value that count from 1, \"edges\" for an "
      "edge list that counts from 0, or \"table\" for rows of values; but if the first line holds the sizes, "
      "put %%MatrixMarket matrix coordinate real general above it";
  const quotation opening = text_quote_line(t);
  bool numbers = false;
  while (t->at < t->end && t->line <= LONGEST_TITLE) {
    if (take_banner_word(t)) return WEFT_OK;
    numbers = numbers || begins_with_number(*t);
    TRY(source_next_line(s, t));
  }
  t->line = 1;
  return FAIL(WEFT_ERROR_FORMAT, "there is no %%%%MatrixMarket banner: the file begins %s%s", opening.text,
              numbers ? advice : "");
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

static weft_status read_banner(cursor *t, listing_header *header) {
  int is_vector = 0, is_dense = 0, numbers = 0, symmetry = 0;
  TRY(choose(t, objects, "object", "matrix or vector", &is_vector));
  TRY(choose(t, listings, "format", "coordinate or array", &is_dense));
  TRY(choose(t, fields, "field", "real, integer, complex or pattern", &numbers));
  TRY(choose(t, symmetries, "symmetry", "general, symmetric, skew-symmetric or hermitian", &symmetry));
  if (text_has_word(t))
    return FAIL(WEFT_ERROR_FORMAT, "the banner goes on after its symmetry: %s", text_quote_line(t).text);
  if (numbers == 0 && is_dense) return FAIL(WEFT_ERROR_FORMAT, "an array cannot be a pattern");
  if (is_vector && symmetry != WEFT_SYMMETRY_GENERAL)
    return FAIL(WEFT_ERROR_FORMAT, "a vector cannot be %s", weft_symmetry_name(symmetry));
  if (numbers == 0 && (symmetry == WEFT_SYMMETRY_SKEW || symmetry == WEFT_SYMMETRY_HERMITIAN))
    return FAIL(WEFT_ERROR_FORMAT, "a pattern cannot be %s", weft_symmetry_name(symmetry));
  *header = (listing_header){
      .is_dense = is_dense, .is_vector = is_vector, .numbers = numbers, .symmetry = symmetry};
  return WEFT_OK;
}

weft_status read_size(cursor *t, const char *what, int64_t largest, int64_t *size) {
  TRY(text_integer(t, what, size));
  return check_size(what, *size, largest);
}

static int64_t array_entries(const listing_header *h) {
  if (h->symmetry == WEFT_SYMMETRY_GENERAL) return h->rows * h->cols;
  return h->rows * (h->symmetry == WEFT_SYMMETRY_SKEW ? h->rows - 1 : h->rows + 1) / 2;
}

static weft_status read_sizes(cursor *t, listing_header *h) {
  h->cols = 1;
  TRY(read_size(t, "number of rows", WEFT_MAX_DIMENSION, &h->rows));
  if (!h->is_vector) TRY(read_size(t, "number of columns", WEFT_MAX_DIMENSION, &h->cols));
  if (h->is_dense)
    h->entries = array_entries(h);
  else
    TRY(read_size(t, "number of entries", INT64_MAX, &h->entries));
  if (text_has_word(t))
    return FAIL(WEFT_ERROR_FORMAT, "the size line has more than the banner calls for: %s",
                text_quote_line(t).text);
  return WEFT_OK;
}

weft_status market_read_header(source *s, cursor *t, listing_header *header) {
  TRY(find_banner(s, t));
  TRY(read_banner(t, header));
  do {
    TRY(source_next_line(s, t));
  } while (t->at < t->end && !text_has_word(t));
  if (t->at < t->end) return read_sizes(t, header);
  t->line--;
  return FAIL(WEFT_ERROR_FORMAT, "the file ends before its size line");
}
