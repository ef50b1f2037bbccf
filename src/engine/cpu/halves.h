/* Vectors of a 16-bit type are multiplied through float copies. */
#ifndef WEFT_CPU_HALVES_H
#define WEFT_CPU_HALVES_H

#include "base/backend.h"

/* A product in floats, and the one that it stands for. */
typedef struct {
  product work;
  const product *given;
  int64_t rows;
} widened_product;

/* Of a matrix with so many rows and columns. Unless it fails, product_narrow() must follow. */
weft_status product_widen(const product *given, int64_t rows, int64_t cols, widened_product *wide);

/* Rounds the result into the given y, and frees the copies. */
void product_narrow(widened_product *wide);

#endif
