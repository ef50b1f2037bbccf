/* Where matrices come from: files, archives, standard input, folders and generators. */
#ifndef WEFT_BENCH_INPUT_H
#define WEFT_BENCH_INPUT_H

#include "support/failure.h"

typedef struct {
  weft_type precision; /* zero: what the input calls for */
  weft_format format;
  uint64_t seed;
} input_options;

typedef struct {
  weft_csr csr;         /* as weft_market describes it */
  weft_symmetry stored; /* what a file's banner says */
  bool dense, generated;
} input;

/* `name` is a path, "-" or KIND:SIZE. Free the input even if this fails; a failure's message has the name. */
bool input_load(const char *name, const input_options *options, input *matrix);
void input_free(input *matrix);

typedef struct {
  char **names;
  int count;
} name_list;

/* Each copies the name; the second puts the matrices under a folder in its place. Free the list even if they
 * fail. */
bool name_list_add(name_list *list, const char *name);
bool name_list_add_expanded(name_list *list, const char *name, weft_format format);
void name_list_free(name_list *list);

/* Of a table's column of the names, leaving out very long ones. */
int name_list_width(const name_list *list);

#endif
