/* The four precisions, and the index types. */
#ifndef WEFT_BASE_PRECISION_H
#define WEFT_BASE_PRECISION_H

#include <stdbool.h>
#include <weft/types.h>

/* X(name, weft_type, type of one part, parts, extra). The build reads the names from these lines. */
#define PRECISIONS_WITH(X, extra)                                                                            \
  X(f32, WEFT_F32, float, 1, extra)                                                                          \
  X(f64, WEFT_F64, double, 1, extra)                                                                         \
  X(cf32, WEFT_CF32, float, 2, extra)                                                                        \
  X(cf64, WEFT_CF64, double, 2, extra)

/* The same without the last argument. */
#define PRECISIONS(X) PRECISIONS_WITH(CALL_WITH_PRECISION, X)
#define CALL_WITH_PRECISION(name, type, part, parts, X) X(name, type, part, parts)

/* The length of a table indexed by precision, and of one that has the 16-bit types too. */
enum { TYPE_COUNT = WEFT_CF64 + 1, STORED_TYPE_COUNT = WEFT_BF16 + 1 };

typedef struct {
  const char *name;
  size_t size;
  int parts; /* 1 real, 2 complex */
} precision;

/* NULL unless `type` is one of the four. */
const precision *precision_of(weft_type type);

/* A complex scalar is zero only if both parts are. */
bool scalar_is_zero(weft_type type, const void *scalar);
bool scalar_is_finite(weft_type type, const void *scalar);

/* A 16-bit type is no precision, but a way to store floats. */
static inline bool is_half_type(weft_type type) { return type == WEFT_F16 || type == WEFT_BF16; }
static inline weft_type summed_as(weft_type type) { return is_half_type(type) ? WEFT_F32 : type; }

static inline bool is_single_type(weft_type type) { return type == WEFT_F32 || type == WEFT_CF32; }
static inline bool is_complex_type(weft_type type) { return type == WEFT_CF32 || type == WEFT_CF64; }
static inline int parts_of(weft_type type) { return is_complex_type(type) ? 2 : 1; }

/* Values as an array of their real and imaginary parts. */
static inline double part_at(const void *values, weft_type type, int64_t position) {
  return is_single_type(type) ? ((const float *)values)[position] : ((const double *)values)[position];
}
static inline void set_part(void *values, weft_type type, int64_t position, double part) {
  if (is_single_type(type))
    ((float *)values)[position] = (float)part;
  else
    ((double *)values)[position] = part;
}

static inline bool is_index_type(weft_type type) { return type == WEFT_I32 || type == WEFT_I64; }

static inline int64_t index_at(const void *indices, weft_type type, int64_t position) {
  return type == WEFT_I64 ? ((const int64_t *)indices)[position] : ((const int32_t *)indices)[position];
}

#endif
