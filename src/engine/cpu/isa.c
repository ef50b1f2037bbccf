#include "cpu/isa.h"

#define DECLARE(name, type, part, parts)                                                                     \
  extern const cpu_kernels cpu_kernels_avx512_##name, cpu_kernels_avx2_##name, cpu_kernels_portable_##name;
PRECISIONS(DECLARE)

#define AVX512(name, type, part, parts) [type] = &cpu_kernels_avx512_##name,
#define AVX2(name, type, part, parts) [type] = &cpu_kernels_avx2_##name,
#define PORTABLE(name, type, part, parts) [type] = &cpu_kernels_portable_##name,

#ifdef __x86_64__
static bool has_avx512(void) {
  return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
         __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
}

static bool has_avx2(void) { return __builtin_cpu_supports("avx2"); }
#endif

static bool always(void) { return true; }

const isa isas[] = {
#ifdef __x86_64__
    {"AVX-512", has_avx512, {PRECISIONS(AVX512)}},
    {"AVX2", has_avx2, {PRECISIONS(AVX2)}},
#endif
    {"portable", always, {PRECISIONS(PORTABLE)}},
    {0}};

const isa *isa_best(void) {
  const isa *best = isas;
  while (!best->is_present()) best++;
  return best;
}
