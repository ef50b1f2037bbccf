/* What stands behind the public handles. */
#ifndef WEFT_API_HANDLES_H
#define WEFT_API_HANDLES_H

#include <pthread.h>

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

/* One variant of a matrix, and the engines that are prepared for it. */
typedef struct {
  encoded_matrix encoded;
  binding *_Atomic bindings;
} encoding;

enum { ORIGINAL = 0, VARIANTS = 16 * (1 + TYPE_COUNT - WEFT_F32) };

struct weft_matrix {
  device_handle device;
  const precision *precision;
  weft_matrix_facts facts; /* the original's */
  weft_matrix_options options;
  int64_t input_nnz;
  pthread_mutex_t deriving;
  encoding *_Atomic encodings[VARIANTS]; /* all but the original are made at first use */
};

#endif
