/* What the cases share: the back end under test, and the settings to try it with. */
#ifndef WEFT_CONFORMANCE_SUITE_H
#define WEFT_CONFORMANCE_SUITE_H

#include "emulator/emulator.h"
#include "trial.h"

typedef struct {
  const char *backend; /* as on the command line */
  const char *device;  /* as weft_engine_create takes it */
  gpu_kind gpu;
  weft_engine *engine;
  uint32_t layouts; /* a bit for each weft_layout to try */
  bool gentle;
  bool driver_untouched; /* by a CPU engine's multiply, before the suite opened the driver */
} suite_state;

extern suite_state suite;

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Defines a case for the back ends that `applies` to. It is left out for the others, not skipped. */
typedef enum { ANY_BACKEND, CPU_BACKEND, CUDA_BACKENDS } applies;
void suite_add(const char *name, void (*run)(void), void (*run_with)(const setting *), applies to, int forms);

/* A case that does not depend on the layout. */
#define CASE(name, to)                                                                                       \
  static void name(void);                                                                                    \
  __attribute__((constructor)) static void add_##name(void) { suite_add(#name, name, NULL, to, 0); }         \
  static void name(void)

/* A case that is run with a setting `s` for each layout, each precision and `forms` of the FORMS ways to
 * combine index types, bases, and places for arrays and vectors. */
#define MATRIX_CASE(name, to, forms)                                                                         \
  static void name(const setting *s);                                                                        \
  __attribute__((constructor)) static void add_##name(void) { suite_add(#name, NULL, name, to, forms); }     \
  static void name(const setting *s)

enum { FORMS = 32 };

/* Calls `run` as MATRIX_CASE does. */
void suite_for_each(int forms, void (*run)(const setting *s));

/* Runs the cases whose names contain `filter` and returns the exit status. */
int suite_run(const char *filter);

/* The suite's engine, double precision, and vectors on its device. */
setting suite_setting(void);

/* `s` with its vectors on the engine's device. */
setting on_device(const setting *s);

/* A size for this back end: `small` on the emulator and in a gentle run, otherwise `large`. */
int64_t suite_size(int64_t small, int64_t large);

/* A matrix with empty, short and long rows, for cases that are not about its shape. It is square. */
sample suite_sample(void);

/* What the emulator has seen so far. Anywhere else all are zero. */
emulator_counters suite_counts(void);

#define NEEDS_FREE_STREAMS()                                                                                 \
  if (suite.gentle) SKIP("compute-sanitizer makes launches wait")

/* A digest of the results for a few matrices under every setting. */
uint64_t suite_digest(void);

#endif
