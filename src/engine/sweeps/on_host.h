/* Sweeps as host code sees them. */
#ifndef WEFT_SWEEPS_ON_HOST_H
#define WEFT_SWEEPS_ON_HOST_H

#include "base/engine.h"
#include "base/sweep.h"

#ifdef WEFT_HAS_CUDA
#define SWEEP_MODULES(file) file##_modules
#else
#define SWEEP_MODULES(file) NULL
#endif

#ifndef SWEEP_PRECISIONS
#define SWEEP_PRECISIONS PRECISIONS_WITH
#endif
#define DOUBLE_ONLY(X, extra) X(f64, WEFT_F64, double, 1, extra)
#define REAL_ONLY(X, extra) X(f32, WEFT_F32, float, 1, extra) DOUBLE_ONLY(X, extra)

#define DECLARE_ON_CPU(precision, type, part, parts, name) void name##_##precision(const void *untyped);
#define LIST_ON_CPU(precision, type, part, parts, name) [type] = name##_##precision,

#define DESCRIBE_SWEEP(file, name, sums)                                                                     \
  extern module file##_modules[];                                                                            \
  SWEEP_PRECISIONS(DECLARE_ON_CPU, name)                                                                     \
  static const sweep_kernel name = {                                                                         \
      #name, sizeof(arguments), sums, SWEEP_MODULES(file), {SWEEP_PRECISIONS(LIST_ON_CPU, name)}};

#define ROW_SWEEP(file, name, row) DESCRIBE_SWEEP(file, name, 0)
#define PLAIN_SWEEP(file, name, sums, state, sweep) DESCRIBE_SWEEP(file, name, sums)
#define PREFETCHING_SWEEP(file, name, sums, state, prefetch, decide, sweep) DESCRIBE_SWEEP(file, name, sums)

/* For a sweep whose rows are stretches of entries, each of which begins with a search. On a GPU, neighbouring
 * threads' stretches should share cache lines. */
static inline int stretch_length(const weft_engine *engine) {
  enum { CPU_STRETCH = 128, GPU_STRETCH = 8 };
  return engine->facts.device.kind == WEFT_DEVICE_CPU ? CPU_STRETCH : GPU_STRETCH;
}

/* Queues a ROW_SWEEP. */
static inline weft_status sweep_rows(weft_engine *engine, const sweep_kernel *sweep, weft_type type,
                                     int64_t rows, sweep_frame *arguments) {
  const sweep_backend *sweeps = engine->device.table->sweeps;
  *arguments = (sweep_frame){.length = rows};
  return rows ? sweeps->run(engine->backend, sweep, type, arguments) : WEFT_OK;
}

#endif
