/* A cursor over whole lines, and the words and numbers on them. A line ends in LF, CRLF or CR, and a word
 * that begins with % or # begins a comment. The last line has its end too, so scans need no bounds check. */
#ifndef WEFT_FORMATS_TEXT_H
#define WEFT_FORMATS_TEXT_H

#include <stdbool.h>

#include "base/error.h"
#include "formats/decimal.h"

typedef struct {
  const char *at, *end;
  int64_t line; /* of `at`, from 1 */
} cursor;

/* Some bytes of a line. */
typedef struct {
  const char *at;
  size_t length;
} word;

static inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
static inline bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\f'; }
static inline bool is_line_end(char c) { return c == '\n' || c == '\r'; }
static inline bool ends_word(char c) { return is_blank(c) || is_line_end(c); }

static inline void text_skip_blanks(cursor *t) {
  while (is_blank(*t->at)) t->at++;
}

bool text_starts_with(const cursor *t, const char *bytes);
void text_skip_byte_order_mark(cursor *t);

/* Whether the word is #N/A or the like, which stands where a spreadsheet lost a number: it is no comment. */
bool text_is_lost_cell(const cursor *t);

/* Moves to the line's next word, unless only a comment or nothing is left. */
static inline bool text_has_word(cursor *t) {
  text_skip_blanks(t);
  return !is_line_end(*t->at) && *t->at != '%' && (*t->at != '#' || text_is_lost_cell(t));
}

static inline void text_next_line(cursor *t) {
  const char *at = t->at;
  while (!is_line_end(*at)) at++;
  t->at = at + (at[0] == '\r' && at + 1 < t->end && at[1] == '\n' ? 2 : 1);
  t->line++;
}

int64_t text_count_lines(cursor t);

/* Gives the next word and moves past it. It is empty if only a comment or nothing is left. */
word text_next_word(cursor *t);

/* Gives a table's next cell, with any quotes, and moves past the `separator` that ends it, which is ' '
 * for any blank. */
cursor text_cell(cursor *t, char separator);

/* Not tolower(), which follows the locale. */
static inline int lower(char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; }

/* If the next word is `wanted`, which is in lower case, in any case: moves past it. */
bool text_take(cursor *t, const char *wanted);

/* For messages: a word, the one at the cursor, or the rest of its line, cut short and in printable ASCII. */
typedef struct {
  char text[80];
} quotation;
quotation word_quote(word w);
quotation text_quote_word(const cursor *t);
quotation text_quote_line(const cursor *t);

bool word_is_number(word w);

/* Each reads a number, which `what` names in a message. A real one is rounded once to a float if `single`. */
weft_status word_integer(word w, const char *what, int64_t *value);
weft_status word_real(word w, const char *what, bool single, double *value);

/* Reads plain digits, as most whole numbers are, and returns their end: `at` if there are none or too many.
 */
static inline const char *read_digits(const char *at, int64_t *value) {
  enum { SAFE_DIGITS = 18 };
  const char *end = at;
  uint64_t number = 0;
  while (is_digit(*end)) number = 10 * number + (uint64_t)(*end++ - '0');
  *value = (int64_t)number;
  return end - at > SAFE_DIGITS ? at : end;
}

/* The same two for the next word. */
static inline weft_status text_integer(cursor *t, const char *what, int64_t *value) {
  text_skip_blanks(t);
  const char *end = read_digits(t->at, value);
  if (end == t->at || !ends_word(*end)) return word_integer(text_next_word(t), what, value);
  t->at = end;
  return WEFT_OK;
}

static inline weft_status text_real(cursor *t, const char *what, bool single, double *value) {
  text_skip_blanks(t);
  const char *end = decimal_read(t->at, t->end, single, value);
  if (!end || !ends_word(*end)) return word_real(text_next_word(t), what, single, value);
  t->at = end;
  return WEFT_OK;
}

#endif
