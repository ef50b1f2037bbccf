#include "base/backend.h"

#include <string.h>

void runs_copy(dense_runs runs, size_t element_bytes, void *to, const void *from) {
  if (runs.stride == runs.length) runs = (dense_runs){1, runs_span(runs), 0};
  for (int64_t i = 0; i < runs.count && runs.length; i++) {
    const size_t start = (size_t)(i * runs.stride) * element_bytes;
    memcpy((char *)to + start, (const char *)from + start, (size_t)runs.length * element_bytes);
  }
}
