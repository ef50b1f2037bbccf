#ifndef WEFT_BASE_ALGEBRA_H
#define WEFT_BASE_ALGEBRA_H

#include "base/backend.h"

typedef struct algebra_backend {
  int none_yet;
} algebra_backend;

#endif
