#include "formats/text.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Twice what a double needs when every digit is written out. */
enum { LONGEST_NUMBER = 2200 };

int64_t text_count_lines(cursor t) {
  enum { RUN = 240 }; /* few enough bytes to count in a byte, which vectorises best */
  if (t.at == t.end) return 0;
  int64_t lines = 1;
  for (const char *at = t.at, *last = t.end - 1; at < last;) {
    const ptrdiff_t run = last - at < RUN ? last - at : RUN;
    uint8_t ends = 0;
#pragma omp simd reduction(+ : ends)
    for (ptrdiff_t i = 0; i < run; i++) ends += (at[i] == '\n') | ((at[i] == '\r') & (at[i + 1] != '\n'));
    lines += ends;
    at += run;
  }
  return lines;
}

size_t text_word_length(const cursor *t, bool commas) {
  size_t length = 0;
  while (!ends_word(t->at[length]) && !(commas && t->at[length] == ',')) length++;
  return length;
}

bool text_is_lost_cell(const cursor *t) {
  static const char *const errors[] = {"#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!", "#NAME?"};
  const size_t length = text_word_length(t, true);
  for (size_t i = 0; i < sizeof errors / sizeof *errors; i++)
    if (length == strlen(errors[i]) && memcmp(t->at, errors[i], length) == 0) return true;
  return false;
}

cursor text_cell(cursor *t, char separator) {
  text_skip_blanks(t);
  cursor cell = *t;
  for (bool quoted = false; !is_line_end(*t->at); t->at++) {
    if (!quoted && (separator == ' ' ? is_blank(*t->at) : *t->at == separator)) break;
    quoted ^= *t->at == '"' && *cell.at == '"';
  }
  cell.end = t->at;
  t->at += !is_line_end(*t->at);
  return cell;
}

bool text_take(cursor *t, const char *word) {
  text_skip_blanks(t);
  const char *at = t->at;
  for (; *word; word++, at++)
    if (lower(*at) != *word) return false;
  if (!ends_word(*at)) return false;
  t->at = at;
  return true;
}

static quotation quote(const char *at, size_t length) {
  quotation q = {"\""};
  char *out = q.text + 1;
  const char *end = at + length;
  for (; at < end && out < q.text + sizeof q.text - sizeof "\\xff...\""; at++) {
    if (*at >= ' ' && *at <= '~')
      *out++ = *at;
    else
      out += snprintf(out, sizeof "\\xff", "\\x%02x", (unsigned char)*at);
  }
  (void)snprintf(out, sizeof "...\"", "%s\"", at < end ? "..." : "");
  return q;
}

quotation text_quote_word(const cursor *t) { return quote(t->at, text_word_length(t, false)); }

quotation text_quote_line(const cursor *t) {
  size_t length = 0;
  while (!is_line_end(t->at[length])) length++;
  return quote(t->at, length);
}

/* Copies a number, turning Fortran's exponents into C's: 1.5D+02, and 1.5-300, where a third digit has
 * pushed the letter out. */
static void respell(const char *word, size_t length, char *out) {
  const bool hexadecimal = memchr(word, 'x', length) || memchr(word, 'X', length);
  for (size_t i = 0; i < length; i++) {
    const bool sign = word[i] == '+' || word[i] == '-';
    if (sign && i > 0 && i + 4 == length && is_digit(word[i - 1]) && memchr(word, '.', i) && !hexadecimal)
      *out++ = 'e';
    *out++ = (char)(lower(word[i]) == 'd' && !hexadecimal ? 'e' : word[i]);
  }
  *out = '\0';
}

typedef enum { NUMBER, NOT_A_NUMBER, TOO_LARGE } verdict;

static verdict convert(const char *word, size_t length, bool single, double *value) {
  if (length == 0 || length > LONGEST_NUMBER || memchr(word, '\0', length)) return NOT_A_NUMBER;
  char spelled[LONGEST_NUMBER + 2], *end = NULL;
  respell(word, length, spelled);
  const char *last = spelled + strlen(spelled);
  if (decimal_read(spelled + (spelled[0] == '+' && spelled[1] != '-'), last, single, value) == last)
    return NUMBER;

  /* What is left is rare: hexadecimal, and numbers out of range, where only strtod says which way. */
  locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
  if (!plain) return NOT_A_NUMBER;
  errno = 0;
  *value = single ? strtof_l(spelled, &end, plain) : strtod_l(spelled, &end, plain);
  const bool overflow = errno == ERANGE && isinf(*value);
  freelocale(plain);
  if (end != last) return NOT_A_NUMBER;
  return overflow ? TOO_LARGE : NUMBER;
}

weft_status text_spelled_integer(cursor *t, const char *what, bool commas, int64_t *value) {
  if (!text_has_word(t)) return FAIL(WEFT_ERROR_FORMAT, "the %s is missing", what);
  const size_t length = text_word_length(t, commas);
  double number = 0;
  if (convert(t->at, length, false, &number) == NOT_A_NUMBER || number != floor(number))
    return FAIL(WEFT_ERROR_FORMAT, "the %s %s is not a whole number", what, text_quote_word(t).text);
  if (fabs(number) > 0x1p53)
    return FAIL(WEFT_ERROR_FORMAT, "the %s %s is too large", what, text_quote_word(t).text);
  t->at += length;
  *value = (int64_t)number;
  return WEFT_OK;
}

weft_status text_spelled_real(cursor *t, const char *what, bool single, double *value) {
  if (!text_has_word(t)) return FAIL(WEFT_ERROR_FORMAT, "the %s is missing", what);
  const size_t length = text_word_length(t, false);
  const verdict found = convert(t->at, length, single, value);
  if (found == NOT_A_NUMBER)
    return FAIL(WEFT_ERROR_FORMAT, "the %s %s is not a number%s", what, text_quote_word(t).text,
                memchr(t->at, ',', length) ? ": write a decimal point, and no comma" : "");
  if (found == TOO_LARGE)
    return FAIL(WEFT_ERROR_FORMAT, "the %s %s is too large for %s precision", what, text_quote_word(t).text,
                single ? "single" : "double");
  t->at += length;
  return WEFT_OK;
}
