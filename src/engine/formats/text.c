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

bool text_starts_with(const cursor *t, const char *bytes) {
  return (size_t)(t->end - t->at) >= strlen(bytes) && memcmp(t->at, bytes, strlen(bytes)) == 0;
}

void text_skip_byte_order_mark(cursor *t) {
  static const char mark[] = "\xEF\xBB\xBF";
  if (text_starts_with(t, mark)) t->at += strlen(mark);
}

word text_next_word(cursor *t) {
  const bool found = text_has_word(t);
  const char *first = t->at;
  while (found && !ends_word(*t->at)) t->at++;
  return (word){first, (size_t)(t->at - first)};
}

bool text_is_lost_cell(const cursor *t) {
  static const char *const errors[] = {"#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!", "#NAME?"};
  for (size_t i = 0; i < sizeof errors / sizeof *errors; i++)
    if (text_starts_with(t, errors[i])) return true;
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

bool text_take(cursor *t, const char *wanted) {
  text_skip_blanks(t);
  const char *at = t->at;
  for (; *wanted; wanted++, at++)
    if (lower(*at) != *wanted) return false;
  if (!ends_word(*at)) return false;
  t->at = at;
  return true;
}

quotation word_quote(word w) {
  quotation q = {"\""};
  char *out = q.text + 1;
  const char *at = w.at, *end = w.at + w.length;
  for (; at < end && out < q.text + sizeof q.text - sizeof "\\xff...\""; at++) {
    if (*at >= ' ' && *at <= '~')
      *out++ = *at;
    else
      out += snprintf(out, sizeof "\\xff", "\\x%02x", (unsigned char)*at);
  }
  (void)snprintf(out, sizeof "...\"", "%s\"", at < end ? "..." : "");
  return q;
}

quotation text_quote_word(const cursor *t) {
  cursor rest = *t;
  return word_quote(text_next_word(&rest));
}

quotation text_quote_line(const cursor *t) {
  size_t length = 0;
  while (!is_line_end(t->at[length])) length++;
  return word_quote((word){t->at, length});
}

/* Copies a number, turning Fortran's exponents into C's: 1.5D+02, and 1.5-300, where a third digit has
 * pushed the letter out. */
static void respell(word w, char *out) {
  const bool hexadecimal = memchr(w.at, 'x', w.length) || memchr(w.at, 'X', w.length);
  for (size_t i = 0; i < w.length; i++) {
    const bool sign = w.at[i] == '+' || w.at[i] == '-';
    if (sign && i > 0 && i + 4 == w.length && is_digit(w.at[i - 1]) && memchr(w.at, '.', i) && !hexadecimal)
      *out++ = 'e';
    *out++ = (char)(lower(w.at[i]) == 'd' && !hexadecimal ? 'e' : w.at[i]);
  }
  *out = '\0';
}

typedef enum { NUMBER, NOT_A_NUMBER, TOO_LARGE } verdict;

static verdict convert(word w, bool single, double *value) {
  if (decimal_read(w.at, w.at + w.length, single, value) == w.at + w.length) return NUMBER;
  if (w.length == 0 || w.length > LONGEST_NUMBER || memchr(w.at, '\0', w.length)) return NOT_A_NUMBER;
  char spelled[LONGEST_NUMBER + 2], *end = NULL;
  respell(w, spelled);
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

bool word_is_number(word w) { return convert(w, false, &(double){0}) != NOT_A_NUMBER; }

weft_status word_integer(word w, const char *what, int64_t *value) {
  if (!w.length) return FAIL(WEFT_ERROR_FORMAT, "the %s is missing", what);
  if (read_digits(w.at, value) == w.at + w.length) return WEFT_OK;
  double number = 0;
  if (convert(w, false, &number) == NOT_A_NUMBER || number != floor(number))
    return FAIL(WEFT_ERROR_FORMAT, "the %s %s is not a whole number", what, word_quote(w).text);
  if (fabs(number) > 0x1p53)
    return FAIL(WEFT_ERROR_FORMAT, "the %s %s is too large", what, word_quote(w).text);
  *value = (int64_t)number;
  return WEFT_OK;
}

weft_status word_real(word w, const char *what, bool single, double *value) {
  if (!w.length) return FAIL(WEFT_ERROR_FORMAT, "the %s is missing", what);
  const verdict found = convert(w, single, value);
  if (found == NOT_A_NUMBER)
    return FAIL(WEFT_ERROR_FORMAT, "the %s %s is not a number%s", what, word_quote(w).text,
                memchr(w.at, ',', w.length) ? ": write a decimal point, and no comma" : "");
  if (found == TOO_LARGE)
    return FAIL(WEFT_ERROR_FORMAT, "the %s %s is too large for %s precision", what, word_quote(w).text,
                single ? "single" : "double");
  return WEFT_OK;
}
