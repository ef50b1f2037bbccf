/* What stands behind a weft_engine. */
#ifndef WEFT_BASE_ENGINE_H
#define WEFT_BASE_ENGINE_H

#include "base/backend.h"

typedef struct {
  const backend *table;
  int ordinal;
} device_handle;

static inline bool same_device(device_handle a, device_handle b) {
  return a.table == b.table && a.ordinal == b.ordinal;
}

struct weft_engine {
  device_handle device;
  backend_engine *backend;
  struct binding *bindings;
  weft_engine_facts facts;
};

#endif
