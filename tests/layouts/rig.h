/* What the GPU layouts' own tests share. The conformance suite tests what every layout has in common. */
#ifndef WEFT_TESTS_LAYOUTS_RIG_H
#define WEFT_TESTS_LAYOUTS_RIG_H

#include "trial.h"

extern weft_engine *engine;
extern gpu_kind gpu;
extern int multiprocessors;

/* Encodes and checks `a` from device arrays, and returns its facts. */
weft_matrix_facts exercise(const sample *a, weft_type type, weft_layout layout);

/* Rows of `length` entries whose columns are within `spread` of the diagonal. */
sample sample_band(int64_t rows, int64_t cols, int64_t length, int64_t spread);

#endif
