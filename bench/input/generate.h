/* Matrices made from a name, KIND:SIZE. A seed gives the same matrix on any number of threads. */
#ifndef WEFT_BENCH_GENERATE_H
#define WEFT_BENCH_GENERATE_H

#include "support/failure.h"

/* Whether the name begins with a kind and a colon. */
bool is_generated(const char *name);

/* Free the arrays even if this fails. */
bool generate(const char *name, weft_type type, uint64_t seed, weft_csr *csr);

/* One matrix of a kind. */
typedef struct recipe recipe;

typedef struct {
  const char *name;
  int dimensions; /* there are size^dimensions nodes */
  int block;      /* rows a node */
  int reach;      /* of a stencil: along how many axes at once a neighbour may lie */
  /* Returns the row's length and, unless `columns` is NULL, lists them in rising order. */
  int32_t (*pattern)(const recipe *r, int64_t row, int32_t *columns);
  double (*value)(const recipe *r, int64_t row, int64_t column, int32_t row_length);
} matrix_kind;

struct recipe {
  const matrix_kind *kind;
  int64_t size, nodes;
  uint64_t seed;
};

/* Ends in a kind without a name. */
extern const matrix_kind matrix_kinds[];

#endif
