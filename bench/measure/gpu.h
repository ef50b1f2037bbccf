/* What the CUDA platform and cuSPARSE share. No CUDA library is linked: each is opened at run time. */
#ifndef WEFT_BENCH_GPU_H
#define WEFT_BENCH_GPU_H

#include "measure/platform.h"

/* For a list of symbols. The headers turn some names into versioned ones, such as cuMemAlloc_v2, and these
 * follow them, so each pointer has the prototype of the symbol that it gets. */
#define DECLARE_SYMBOL(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
#define SYMBOL_TEXT(name) #name
#define SYMBOL_NAME(name) SYMBOL_TEXT(name),

/* Fills a struct of `count` function pointers from the first of `paths`, which ends in NULL, that opens. */
bool load_symbols(const char *const *paths, const char *const *names, size_t count, void *pointers);

/* The engine's CUstream. */
void *gpu_stream(void);

bool cusparse_open(const bench_call *call, peer_library *library);
void cusparse_close(void);

#endif
