#include "formats/content.h"

#include <string.h>

#define SIGNATURE(bytes, kind)                                                                               \
  { bytes, sizeof(bytes) - 1, kind }

static const struct {
  const char *bytes;
  size_t length;
  content kind;
} signatures[] = {SIGNATURE("\x1F\x8B", CONTENT_GZIP),
                  SIGNATURE("\xFD\x37zXZ", CONTENT_XZ),
                  SIGNATURE("\x28\xB5\x2F\xFD", CONTENT_ZSTD),
                  SIGNATURE("\x50\x2A\x4D\x18", CONTENT_ZSTD), /* pzstd begins with a frame to skip */
                  SIGNATURE("PK\3\4", CONTENT_ARCHIVE),
                  SIGNATURE("PK\5\6", CONTENT_ARCHIVE),
                  SIGNATURE("PK\7\10", CONTENT_ARCHIVE),
                  SIGNATURE("\x93NUMPY", CONTENT_NPY),
                  SIGNATURE("\0\x12\x7B", CONTENT_PETSC),
                  SIGNATURE("\0\0\0\0\0\x12\x7B", CONTENT_PETSC),
                  SIGNATURE("\xFF\xFE", CONTENT_UTF16),
                  SIGNATURE("\xFE\xFF", CONTENT_UTF16),
                  SIGNATURE("MATLAB 5.0 MAT-file", CONTENT_MATLAB),
                  SIGNATURE("MATLAB 7.3 MAT-file", CONTENT_MATLAB),
                  SIGNATURE("\x89HDF", CONTENT_HDF5)};

/* A level, and then the mark of a block or of the end. */
static bool is_bzip2(const stream *s) {
  return s->held > 4 && memcmp(s->ahead, "BZh", 3) == 0 && is_digit(s->ahead[3]) &&
         (s->ahead[4] == 0x31 || s->ahead[4] == 0x17);
}

/* Old ones have no signature, but all have padded fields and an octal checksum. */
static bool is_tar(const stream *s) {
  enum { MODE_AT = 100, CHECKSUM_AT = 148, CHECKSUM_DIGITS = 6, HEADER_BYTES = 512 };
  return s->held >= CHECKSUM_AT + CHECKSUM_DIGITS && memchr(s->ahead, '\0', s->held) &&
         strspn(s->ahead + MODE_AT, " 01234567") > 0 &&
         strspn(s->ahead + CHECKSUM_AT, " 01234567") >= CHECKSUM_DIGITS &&
         (s->held < HEADER_BYTES || s->ahead[HEADER_BYTES - 1] == '\0');
}

bool take_banner_word(cursor *t) {
  text_skip_byte_order_mark(t);
  return text_take(t, "%%matrixmarket") || text_take(t, "%matrixmarket");
}

graph_kind konect_kind(cursor line) {
  if (*line.at++ != '%') return GRAPH_UNDECLARED;
  return text_take(&line, "asym")  ? GRAPH_DIRECTED
         : text_take(&line, "sym") ? GRAPH_UNDIRECTED
         : text_take(&line, "bip") ? GRAPH_BIPARTITE
                                   : GRAPH_UNDECLARED;
}

bool begins_with_number(cursor t) {
  text_skip_blanks(&t);
  t.at += *t.at == '"';
  t.at += *t.at == '-';
  return is_digit(*t.at);
}

/* The third line is a type, such as RUA, and then the sizes. */
static bool is_boeing_type_line(cursor t) {
  static const char *const letters[] = {"RCPIQrcpiq", "SUHZRsuhzr", "AEae"};
  for (int i = 0; i < 3; i++, t.at++)
    if (!*t.at || !strchr(letters[i], *t.at)) return false;
  return is_blank(*t.at) && begins_with_number(t);
}

static content content_of_text(cursor t) {
  text_skip_byte_order_mark(&t);
  content kind = konect_kind(t) ? CONTENT_KONECT : CONTENT_TEXT;
  for (int lines_of_words = 0; t.at < t.end; text_next_line(&t)) {
    if (take_banner_word(&t)) return CONTENT_MARKET;
    if (t.line == 3 && is_boeing_type_line(t)) kind = CONTENT_BOEING;
    if (kind == CONTENT_TEXT && text_has_word(&t) && lines_of_words++ < 2 && begins_with_number(t))
      kind = CONTENT_NUMBERS;
  }
  return kind;
}

content content_of(stream *s) {
  enum { FIRST_BYTES = 16 };
  stream_look(s);
  for (size_t i = 0; i < sizeof signatures / sizeof *signatures; i++)
    if (s->held >= signatures[i].length && memcmp(s->ahead, signatures[i].bytes, signatures[i].length) == 0)
      return signatures[i].kind;
  if (is_bzip2(s)) return CONTENT_BZIP2;
  if (is_tar(s)) return CONTENT_ARCHIVE;
  if (memchr(s->ahead, '\0', s->held < FIRST_BYTES ? s->held : FIRST_BYTES)) return CONTENT_BINARY;
  return content_of_text((cursor){s->ahead, s->ahead + s->held + 1, 1});
}

const char *content_name(content kind) {
  static const char *const names[CONTENT_BINARY + 1] = {[CONTENT_MARKET] = "a Matrix Market file",
                                                        [CONTENT_BOEING] = "a Rutherford-Boeing file",
                                                        [CONTENT_PETSC] = "a PETSc binary file",
                                                        [CONTENT_NPY] = "a NumPy file",
                                                        [CONTENT_ARCHIVE] = "a zip, .npz or tar archive",
                                                        [CONTENT_GZIP] = "compressed with gzip",
                                                        [CONTENT_BZIP2] = "compressed with bzip2",
                                                        [CONTENT_XZ] = "compressed with xz",
                                                        [CONTENT_ZSTD] = "compressed with zstd",
                                                        [CONTENT_MATLAB] = "a MAT-file",
                                                        [CONTENT_HDF5] = "an HDF5 file"};
  return names[kind] ? names[kind] : "compressed or binary data";
}

weft_status content_check(content kind, weft_format format) {
  if (kind == CONTENT_UTF16)
    return FAIL(WEFT_ERROR_FORMAT, "the text is UTF-16: save it as UTF-8, or use iconv -f UTF-16 -t UTF-8");
  if (kind > CONTENT_NPY)
    return FAIL(WEFT_ERROR_FORMAT, "this is %s, in a form that Weft does not read: use a Matrix Market file",
                content_name(kind));
  if (declares_matrix(kind) && (format == WEFT_FORMAT_EDGES || format == WEFT_FORMAT_TRIPLETS))
    return FAIL(WEFT_ERROR_FORMAT, "this is %s, not %s: leave the format as \"auto\"", content_name(kind),
                format == WEFT_FORMAT_EDGES ? "an edge list" : "triplets");
  return WEFT_OK;
}
