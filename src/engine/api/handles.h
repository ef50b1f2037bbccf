/* What stands behind the public handles. */
#ifndef WEFT_API_HANDLES_H
#define WEFT_API_HANDLES_H

#include "base/backend.h"
#include "base/precision.h"

typedef struct {
  const backend *table;
  int ordinal;
} device_handle;

typedef struct binding binding;

struct weft_engine {
  device_handle device;
  backend_engine *backend;
  binding *bindings;
  weft_engine_facts facts;
};

struct weft_matrix {
  device_handle device;
  backend_matrix *backend;
  binding *_Atomic bindings;
  const precision *precision;
  weft_matrix_facts facts;
};

#endif
