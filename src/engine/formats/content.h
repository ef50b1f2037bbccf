/* What a file holds, judged by its first bytes. */
#ifndef WEFT_FORMATS_CONTENT_H
#define WEFT_FORMATS_CONTENT_H

#include "formats/stream.h"
#include "formats/text.h"

typedef enum {
  CONTENT_TEXT,
  CONTENT_NUMBERS, /* text that begins with a number, after any comments and names */
  CONTENT_KONECT,  /* an edge list that says so */
  CONTENT_MARKET,
  CONTENT_BOEING,
  CONTENT_PETSC,
  CONTENT_NPY,
  CONTENT_ARCHIVE,
  CONTENT_GZIP,
  CONTENT_BZIP2,
  CONTENT_XZ,
  CONTENT_ZSTD,
  CONTENT_UTF16,
  CONTENT_MATLAB,
  CONTENT_HDF5,
  CONTENT_BINARY
} content;

/* Takes nothing from the stream. */
content content_of(stream *s);

/* As in "this is a Matrix Market file". */
const char *content_name(content kind);

static inline bool is_compressed(content kind) { return kind >= CONTENT_GZIP && kind <= CONTENT_ZSTD; }
static inline bool declares_matrix(content kind) { return kind >= CONTENT_MARKET && kind <= CONTENT_NPY; }

/* Fails unless Weft reads this content, and `format` allows it. */
weft_status content_check(content kind, weft_format format);

/* Also after a quote or a sign. */
bool begins_with_number(cursor t);

/* If the line begins with %%MatrixMarket: moves past that. */
bool take_banner_word(cursor *t);

typedef enum { GRAPH_UNDECLARED, GRAPH_DIRECTED, GRAPH_UNDIRECTED, GRAPH_BIPARTITE } graph_kind;

/* What a line says, if it is KONECT's first, such as "% sym unweighted". */
graph_kind konect_kind(cursor line);

#endif
