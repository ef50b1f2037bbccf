#include "formats/table_line.h"

#include <inttypes.h>
#include <string.h>

enum { LONGEST_WITH_COMMA = 64 };

bool table_has_cell(cursor t) {
  while (text_has_word(&t) && (*t.at == ',' || *t.at == ';' || *t.at == '"')) t.at++;
  return text_has_word(&t);
}

static word trimmed(const char *first, const char *last) {
  while (first < last && is_blank(*first)) first++;
  while (last > first && is_blank(last[-1])) last--;
  return (word){first, (size_t)(last - first)};
}

/* Or else the line's end. */
static const char *next_quote(const char *at) {
  while (*at != '"' && !is_line_end(*at)) at++;
  return at;
}

static void pass_separator(cursor *t, char separator) {
  text_skip_blanks(t);
  t->at += *t->at == separator;
}

word table_next_cell(cursor *t, char separator) {
  if (!text_has_word(t)) return (word){t->at, 0};
  const char *first = t->at, *closing = *first == '"' ? next_quote(first + 1) : first;
  const bool quoted = *closing == '"';
  if (quoted)
    t->at = closing + 1;
  else
    while (!ends_word(*t->at) && *t->at != separator) t->at++;
  const word cell = quoted ? trimmed(first + 1, closing) : (word){first, (size_t)(t->at - first)};
  pass_separator(t, separator);
  return cell;
}

static bool is_dictionary(cursor t) { return text_has_word(&t) && *t.at == '{'; }

int table_count_cells(cursor t, char separator) {
  int count = 0;
  for (int place = 1; text_has_word(&t); place++) {
    if (is_dictionary(t)) return place;
    if (table_next_cell(&t, separator).length) count = place;
  }
  return count;
}

/* A comma cannot be part of a whole number, so unless there are semicolons it always ends one. */
static inline weft_status read_index(const listing_header *h, cursor *t, const char *what, int32_t *index) {
  const int base = h->format == WEFT_FORMAT_TRIPLETS;
  int64_t written = 0;
  const char separator = h->separator == ';' ? ';' : ',', *end = read_digits(t->at, &written);
  if (end > t->at && (ends_word(*end) || *end == separator)) {
    t->at = end;
    pass_separator(t, separator);
  } else {
    TRY(word_integer(table_next_cell(t, separator), what, &written));
  }
  if (written < base || written - base >= WEFT_MAX_DIMENSION)
    return FAIL(WEFT_ERROR_FORMAT, "the %s %" PRId64 " is out of range: %d to %" PRId64 "%s", what, written,
                base, WEFT_MAX_DIMENSION - 1 + base,
                written == 0 ? "; if the file counts from 0, choose the format \"edges\"" : "");
  *index = (int32_t)(written - base);
  return WEFT_OK;
}

/* Semicolons come with decimal commas. In such a file a point could separate thousands. */
static weft_status respell_comma(word *cell, char spelled[LONGEST_WITH_COMMA], int *seen) {
  const char *comma = memchr(cell->at, ',', cell->length);
  *seen |= (comma ? SEEN_ONE : 0) | (memchr(cell->at, '.', cell->length) ? SEEN_OTHER : 0);
  if (*seen == SEEN_BOTH)
    return FAIL(WEFT_ERROR_FORMAT,
                "with %s, the values have both commas and points: save them with one decimal mark, and "
                "nothing between thousands",
                word_quote(*cell).text);
  if (!comma || cell->length > LONGEST_WITH_COMMA) return WEFT_OK;
  memcpy(spelled, cell->at, cell->length);
  spelled[comma - cell->at] = '.';
  cell->at = spelled;
  return WEFT_OK;
}

static weft_status read_part(const listing_header *h, piece *p, const char *what, bool single, double *part) {
  char spelled[LONGEST_WITH_COMMA];
  word cell = table_next_cell(&p->lines, h->separator);
  if (h->separator == ',' && p->lines.at[-1] != ',' && text_has_word(&p->lines))
    return FAIL(WEFT_ERROR_FORMAT,
                "the line has both commas and blanks between numbers: write a decimal point, and no comma");
  if (h->separator == ';') TRY(respell_comma(&cell, spelled, &p->seen));
  return word_real(cell, what, single, part);
}

/* (1.5e+00-2.5e-01j), as NumPy and pandas write it. */
static weft_status read_python_complex(word cell, weft_type type, double value[2]) {
  const bool closed = cell.length > 3 && cell.at[0] == '(' && memcmp(cell.at + cell.length - 2, "j)", 2) == 0;
  size_t sign = closed ? cell.length - 3 : 0;
  while (sign > 1 && (!strchr("+-", cell.at[sign]) || lower(cell.at[sign - 1]) == 'e')) sign--;
  if (sign <= 1)
    return FAIL(WEFT_ERROR_FORMAT, "the value %s is not a complex number such as (1+2j)",
                word_quote(cell).text);
  TRY(word_real((word){cell.at + 1, sign - 1}, "value", is_single_type(type), &value[0]));
  return word_real((word){cell.at + sign, cell.length - 2 - sign}, "imaginary part", type == WEFT_CF32,
                   &value[1]);
}

static weft_status read_value(const listing_header *h, piece *p, weft_type type, double value[2]) {
  if (h->is_dense && h->numbers == 2) {
    TRY(read_python_complex(table_next_cell(&p->lines, h->separator), type, value));
  } else {
    if (h->numbers > 0) TRY(read_part(h, p, "value", is_single_type(type), &value[0]));
    if (h->numbers > 1) TRY(read_part(h, p, "imaginary part", type == WEFT_CF32, &value[1]));
  }
  return check_imaginary(type, value[1]);
}

/* The number after a key, perhaps as np.float64(1.5). */
static word attribute_at(const char *at) {
  const char *type = at;
  while (is_digit(*type) || *type == '.' || (*type >= 'a' && *type <= 'z')) type++;
  if (*type == '(' && strncmp(at, "np.", strlen("np.")) == 0) at = type + 1;
  const char *end = at;
  while (!is_line_end(*end) && !strchr(",})", *end)) end++;
  return trimmed(at, end);
}

/* NetworkX's attributes of an edge, such as {'color': 'red', 'weight': 1.5}. Only the weight matters. */
static weft_status read_dictionary(cursor *t, bool single, double *weight) {
  static const char key[] = "'weight': ";
  text_skip_blanks(t);
  int depth = 0;
  char quote = 0;
  do {
    const char c = *t->at;
    if (is_line_end(c)) return FAIL(WEFT_ERROR_FORMAT, "the edge's attributes have no closing brace");
    if (!quote && depth == 1 && text_starts_with(t, key))
      TRY(word_real(attribute_at(t->at + strlen(key)), "weight", single, weight));
    if (quote && c == '\\' && !is_line_end(t->at[1]))
      t->at++;
    else if (c == quote || (!quote && (c == '\'' || c == '"')))
      quote = (char)(quote ^ c);
    else if (!quote)
      depth += (c == '{') - (c == '}');
    t->at++;
  } while (depth > 0);
  return WEFT_OK;
}

static weft_status read_entry(const listing_header *h, piece *p, const coo *entries) {
  const bool edges = h->format == WEFT_FORMAT_EDGES;
  int32_t row = 0, column = 0;
  double value[2] = {1, 0};
  TRY(read_index(h, &p->lines, edges ? "source node" : "row index", &row));
  TRY(read_index(h, &p->lines, edges ? "target node" : "column index", &column));
  if (is_dictionary(p->lines))
    TRY(read_dictionary(&p->lines, is_single_type(entries->type), &value[0]));
  else
    TRY(read_value(h, p, entries->type, value));
  coo_put(entries, p->place + p->count++, row, column, value);
  return WEFT_OK;
}

static weft_status read_row(const listing_header *h, piece *p, const coo *entries) {
  for (int64_t column = 0; column < h->cols; column++) {
    double value[2] = {0, 0};
    TRY(read_value(h, p, entries->type, value));
    coo_put(entries, p->place + p->count++, 0, 0, value);
  }
  return WEFT_OK;
}

weft_status table_read_line(const listing_header *h, piece *p, const coo *entries) {
  static const char *const rules[] = {
      [WEFT_FORMAT_EDGES] = "an edge is two nodes and, if the first has one, a weight: cut the other "
                            "columns, or name all, from source, target and weight on",
      [WEFT_FORMAT_TRIPLETS] = "a triplet is a row, a column and a value, which is complex if the first line "
                               "has four numbers and any fourth name begins with im",
      [WEFT_FORMAT_TABLE] = "every row has as many values as the first"};
  if (!is_digit(*p->lines.at) && !table_has_cell(p->lines)) return WEFT_OK;
  for (int i = 0; i < h->labels; i++) (void)text_cell(&p->lines, h->label_separator);
  TRY(h->is_dense ? read_row(h, p, entries) : read_entry(h, p, entries));
  if (h->ignores_rest || !table_has_cell(p->lines)) return WEFT_OK;
  return FAIL(WEFT_ERROR_FORMAT, "extra field %s: %s", text_quote_word(&p->lines).text, rules[h->format]);
}
