/* Text that lists a matrix line by line: Matrix Market, and tables, which have no banner. */
#ifndef WEFT_FORMATS_LISTING_H
#define WEFT_FORMATS_LISTING_H

#include <inttypes.h>

#include "formats/content.h"
#include "formats/coo.h"

typedef struct {
  weft_format format; /* of a table; WEFT_FORMAT_AUTO for Matrix Market */
  bool is_dense;      /* values without their positions */
  bool is_vector;
  int numbers; /* in a value: 0 for a pattern, 1 real, 2 complex */
  weft_symmetry symmetry;
  int64_t rows, cols; /* a table: the largest possible, but for a dense one's columns */
  int64_t entries;    /* promised; a table: INT64_MAX */

  /* The rest is for tables. */
  int labels;           /* the columns of row labels that come first */
  char label_separator; /* which ends each of those */
  char separator;       /* of the other cells: a semicolon, a comma, or ' ' for blanks */
  graph_kind graph;
  bool is_konect;
  bool ignores_rest; /* of a line, after the weight */
} listing_header;

/* A file may have one of two things, but not both: triangles, or a table's decimal marks. */
enum { SEEN_ONE = 1, SEEN_OTHER = 2, SEEN_BOTH = SEEN_ONE | SEEN_OTHER };

/* Some lines, which one thread parses straight into the list. */
typedef struct {
  cursor lines;
  int64_t place; /* of its first entry in the list */
  int64_t count;
  int seen;
  weft_status status;
} piece;

static inline weft_status check_index(const char *what, int64_t index, int64_t size) {
  if ((uint64_t)(index - 1) < (uint64_t)size) return WEFT_OK;
  return FAIL(WEFT_ERROR_FORMAT, "the %s %" PRId64 " is out of range: 1 to %" PRId64 "%s", what, index, size,
              index == 0 ? " (the format counts from 1)" : "");
}

static inline weft_status check_triangle(weft_symmetry symmetry, int32_t row, int32_t column,
                                         const double value[2], int *seen) {
  *seen |= (row > column ? SEEN_ONE : 0) | (row < column ? SEEN_OTHER : 0);
  if (*seen == SEEN_BOTH)
    return FAIL(WEFT_ERROR_FORMAT,
                "entry (%d, %d) makes both triangles, but a %s file lists one: if it lists the whole matrix, "
                "its header should say general (U in a Rutherford-Boeing type)",
                row + 1, column + 1, weft_symmetry_name(symmetry));
  if (symmetry == WEFT_SYMMETRY_SKEW && row == column && (value[0] != 0 || value[1] != 0))
    return FAIL(WEFT_ERROR_FORMAT, "the diagonal of a skew-symmetric matrix must be zero");
  return WEFT_OK;
}

#endif
