#include "support/escape.h"

#include <stdbool.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

enum { REPLACEMENT = 0xFFFD, LAST_CHARACTER = 0x10FFFF };

/* Returns whether it wrote something in the character's place. */
typedef bool escape(FILE *out, wchar_t c);

static int put(FILE *out, const char *text, escape *escaped) {
  int columns = 0;
  while (*text) {
    wchar_t c = 0;
    const size_t length = mbrtowc(&c, text, strnlen(text, 4), &(mbstate_t){0});
    const bool valid = length <= 4 && c <= LAST_CHARACTER;
    if (!valid)
      fputs("\xEF\xBF\xBD", out);
    else if (!escaped(out, c))
      fprintf(out, "%.*s", (int)length, text);
    columns += valid && wcwidth(c) >= 0 ? wcwidth(c) : 1;
    text += valid ? length : 1;
  }
  return columns;
}

static bool escape_plain(FILE *out, wchar_t c) { return iswcntrl(c) && fputs("?", out) >= 0; }

static bool escape_html(FILE *out, wchar_t c) {
  if (!iswcntrl(c) && !wcschr(L"<>&\"'", c)) return false;
  return fprintf(out, "&#%d;", iswcntrl(c) ? REPLACEMENT : (int)c) > 0;
}

static bool escape_json(FILE *out, wchar_t c) {
  if (c == '"' || c == '\\') return fprintf(out, "\\%c", (char)c) > 0;
  return iswcntrl(c) && fprintf(out, "\\u%04x", (unsigned)c) > 0;
}

static bool escape_csv(FILE *out, wchar_t c) { return c == '"' && fputs("\"\"", out) >= 0; }

int put_plain(FILE *out, const char *text) { return put(out, text, escape_plain); }

void put_html(FILE *out, const char *text) { put(out, text, escape_html); }

void put_json(FILE *out, const char *text) {
  fputs("\"", out);
  put(out, text, escape_json);
  fputs("\"", out);
}

void put_csv(FILE *out, const char *text) {
  const char first = text[strspn(text, " \t\r\n")];
  fputs(first && strchr("=+-@", first) ? "\"'" : "\"", out);
  put(out, text, escape_csv);
  fputs("\"", out);
}
