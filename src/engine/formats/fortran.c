#include "formats/fortran.h"

#include <inttypes.h>
#include <string.h>

enum { WIDEST_FIELD = 127, MOST_PER_LINE = 1 << 20 };

/* Copies text in lower case and without blanks, which Fortran ignores. */
static word squeeze(const char *at, size_t length, char out[WIDEST_FIELD + 1]) {
  size_t kept = 0;
  for (size_t i = 0; i < length && kept < WIDEST_FIELD; i++)
    if (!is_blank(at[i])) out[kept++] = (char)lower(at[i]);
  out[kept] = '\0';
  return (word){out, kept};
}

static const char *read_count(const char *at, int64_t absent, int64_t *count) {
  const char *end = read_digits(at, count);
  if (end == at) *count = absent;
  return end;
}

/* [kP[,]] [n[(][kP[,]]] letter width[.decimals[Eexponent]] */
static bool parse_format(const char *at, fortran_format *format) {
  *format = (fortran_format){.per_line = 1};
  for (int64_t count = 0; !*at || !strchr("iedfg", *at); at += *at == ',' || *at == '(') {
    const char *end = read_count(at + (*at == '-'), 0, &count);
    if (end == at) return false;
    *(*end == 'p' ? &format->scale : &format->per_line) = count;
    at = end + (*end == 'p');
  }
  format->is_integer = *at++ == 'i';
  at = read_count(at + (*at == 's' || *at == 'n'), 0, &format->width);
  if (*at == '.') at = read_count(at + 1, 0, &format->decimals);
  if (*at == 'e') at = read_count(at + 1, 0, &(int64_t){0});
  return !*at && format->width > 0 && format->width <= WIDEST_FIELD && format->per_line > 0 &&
         format->per_line <= MOST_PER_LINE;
}

weft_status fortran_read_format(cursor *t, const char *what, fortran_format *format) {
  text_skip_blanks(t);
  if (*t->at != '(') return FAIL(WEFT_ERROR_FORMAT, "the format of the %s is missing", what);
  const char *first = t->at;
  while (*t->at != ')' && !is_line_end(*t->at)) t->at++;
  char inside[WIDEST_FIELD + 1];
  (void)squeeze(first + 1, (size_t)(t->at - first - 1), inside);
  const bool closed = *t->at == ')';
  while (*t->at == ')') t->at++;
  if (closed && parse_format(inside, format)) return WEFT_OK;
  return FAIL(WEFT_ERROR_FORMAT, "the format of the %s is %s, not one such as (16I5) or (1P,4E20.12)", what,
              word_quote((word){first, (size_t)(t->at - first)}).text);
}

/* Fields may touch, and then only their width parts them. But some writers, SciPy among them, do not keep to
 * the width. So a line with a word for each number is read by words. */
static weft_status start_line(fortran_array *array) {
  cursor *t = array->t;
  TRY(source_next_line(array->s, t));
  if (t->at == t->end) {
    t->line--;
    return FAIL(WEFT_ERROR_FORMAT, "the file ends before its last %s: %" PRId64 " are missing", array->what,
                array->left);
  }
  array->left_on_line = array->left < array->format.per_line ? array->left : array->format.per_line;
  int64_t words = 0;
  for (cursor rest = *t; text_next_word(&rest).length;) words++;
  array->by_words = words == array->left_on_line;
  return WEFT_OK;
}

static weft_status next_field(fortran_array *array, char spelled[WIDEST_FIELD + 1], word *field) {
  cursor *t = array->t;
  if (!array->left_on_line) TRY(start_line(array));
  array->left--;
  array->left_on_line--;
  if (array->by_words) {
    *field = text_next_word(t);
    return WEFT_OK;
  }
  const char *first = t->at;
  while (t->at < first + array->format.width && !is_line_end(*t->at)) t->at++;
  *field = squeeze(first, (size_t)(t->at - first), spelled);
  /* Fortran puts a number at the end of its field, and nothing but a card's number after the last. */
  if (!field->length || (t->at == first + array->format.width && !is_blank(t->at[-1]) &&
                         (array->left_on_line || ends_word(*t->at))))
    return WEFT_OK;
  return FAIL(WEFT_ERROR_FORMAT,
              "the line does not keep to its format's %" PRId64 " fields of %" PRId64 " characters",
              array->format.per_line, array->format.width);
}

weft_status fortran_integer(fortran_array *array, int64_t *value) {
  char spelled[WIDEST_FIELD + 1];
  word field = {0};
  TRY(next_field(array, spelled, &field));
  return word_integer(field, array->what, value);
}

static bool has_any(word w, size_t from, const char *characters) {
  for (size_t i = from; i < w.length; i++)
    if (strchr(characters, w.at[i])) return true;
  return false;
}

weft_status fortran_real(fortran_array *array, bool single, double *value) {
  const fortran_format *format = &array->format;
  char spelled[WIDEST_FIELD + 1];
  word field = {0};
  TRY(next_field(array, spelled, &field));
  TRY(word_real(field, array->what, single, value));
  if (format->is_integer || *value == 0 || !has_any(field, 0, "0123456789")) return WEFT_OK;
  if ((format->decimals && !has_any(field, 0, ".")) || (format->scale && !has_any(field, 1, "eEdD+-")))
    return FAIL(
        WEFT_ERROR_FORMAT,
        "the %s %s is ambiguous, since Fortran would scale it by its format: write it with a decimal point "
        "and an exponent",
        array->what, word_quote(field).text);
  return WEFT_OK;
}
