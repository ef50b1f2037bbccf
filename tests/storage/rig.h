/* What the tests of storage share. */
#ifndef WEFT_TESTS_STORAGE_RIG_H
#define WEFT_TESTS_STORAGE_RIG_H

#include "calls.h"
#include "one_engine.h"

#define FORWARDS ((call_form){.columns = 5})
#define BACKWARDS ((call_form){.columns = 5, .op = WEFT_OP_TRANSPOSE})

static inline place engine_memory(void) { return gpu == NO_GPU ? HOST : DEVICE; }

/* Of floats, with everything in the engine's memory. */
static inline setting setting_with(weft_matrix_options options) {
  return (setting){.engine = engine,
                   .options = options,
                   .type = WEFT_F32,
                   .arrays = engine_memory(),
                   .vectors = engine_memory()};
}

weft_matrix_facts facts_of(const subject *m);

/* Sorted, without duplicates, and with a few rows that are far longer than the rest. */
sample sample_graph(int64_t nodes, int degree, sample_symmetry symmetry);

void shuffle_entries(sample *a);

#endif
