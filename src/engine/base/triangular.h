#ifndef WEFT_BASE_TRIANGULAR_H
#define WEFT_BASE_TRIANGULAR_H

#include "base/backend.h"

typedef struct triangular_backend {
  int none_yet;
} triangular_backend;

#endif
