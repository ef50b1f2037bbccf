/* Checks the vectors and matrices of a dense call, and describes them for a back end. */
#ifndef WEFT_API_OPERANDS_H
#define WEFT_API_OPERANDS_H

#include "api/vector.h"

/* What a call's operands have in common. The first operand sets the type, if that is still the default. */
typedef struct {
  weft_engine *engine;
  weft_type type;
  int64_t count; /* of items in a batch; otherwise 1 */
  bool by_pointers;
} operand_rules;

typedef struct {
  const char *name;
  dense_operand view;
  int64_t span;       /* elements from an item's lowest to its highest */
  bool gapless;       /* an item has every element of its span */
  uintptr_t low, end; /* the bytes that all items span; none for a pointer array */
} operand;

/* A lone vector as a batch. */
#define ALONE(lone) (&(weft_batch){.vector = (lone)})

#define NOT_NEGATIVE(size) check_not_negative(#size, size)
weft_status check_not_negative(const char *name, int64_t size);

/* A column of n elements. */
weft_status column_operand(operand_rules *rules, const char *name, const weft_batch *batch, int64_t n,
                           int64_t increment, operand *column);

/* op(A), which is rows x cols. */
weft_status matrix_operand(operand_rules *rules, const char *name, const weft_batch *batch, weft_order order,
                           weft_op op, int64_t rows, int64_t cols, int64_t ld, operand *matrix);

dense_operand transposed(dense_operand view);
dense_operand conjugated(dense_operand view);

/* Fails if the output is sure to overlap the input. Operands with gaps may interleave, as rows of one matrix
 * do. */
weft_status check_no_overlap(const operand *output, const operand *input);

#endif
