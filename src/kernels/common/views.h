/* What kernels are told about a product and stored values. Shared with the host. */
#ifndef WEFT_KERNELS_COMMON_VIEWS_H
#define WEFT_KERNELS_COMMON_VIEWS_H

#include "base/input.h"

#ifdef __CUDACC__
#define SHARED_FUNCTION __host__ __device__ constexpr
#elif defined(__cplusplus)
#define SHARED_FUNCTION constexpr
#else
#define SHARED_FUNCTION static inline
#endif

enum { WARP_BITS = 5, WARP = 1 << WARP_BITS, ENCODER_THREADS = 256 };

SHARED_FUNCTION int64_t divide_up(int64_t count, int64_t size) { return (count + size - 1) / size; }

SHARED_FUNCTION int64_t round_up(int64_t count, int64_t size) { return divide_up(count, size) * size; }

/* In an array of positions in the user's CSR arrays: no entry. All its bits are set. */
enum { NO_ENTRY = -1 };

/* The bits of a value's real and imaginary parts, each widened with zeros. */
typedef struct {
  uint64_t part[2];
} value_bits;

/* y = alpha A x + beta y_in: the first parameter of every kernel that a multiply launches. */
typedef struct {
  value_bits alpha; /* a plain multiply reads no further than `backwards`, which is one cache line */
  const void *x;
  void *y;
  unsigned long long texture; /* 0 for plain loads */
  int texture_offset;
  bool blends;    /* beta is not zero, alpha is not finite, or a scalar is in device memory */
  bool early;     /* the kernel may have started before the last has ended */
  bool backwards; /* take the work from its end, where the last multiply left the L2 cache warm */
  value_bits beta;
  const void *y_in;
  const void *alpha_at, *beta_at; /* in device memory, in place of the bits above; or NULL */
  const uint32_t *empty_rows;     /* a bit for each row; NULL if none is empty */
  void *partials, *posts;         /* the call's scratch; kernels/layouts/relay.h describes the posts */
} product_view;

/* How values are stored. Each codec gives back the very bits it was given.
 *
 *   constant    nothing: the table holds the one value
 *   dictionary  a byte that picks one of the table's values
 *   integer     an int16_t, with an imaginary part of +0
 *   halved      each part in half its bytes: a double as a float, a float as its top 16 bits
 *   plain       as given
 */
#define CODECS(X) X(constant) X(dictionary) X(integer) X(halved) X(plain)

#define CODEC_NAME(name) CODEC_##name,
typedef enum { CODECS(CODEC_NAME) CODEC_COUNT } value_codec;
#undef CODEC_NAME

enum { DICTIONARY_ENTRIES = 256 };

SHARED_FUNCTION int stored_bytes(value_codec codec, int value_bytes) {
  switch (codec) {
  case CODEC_constant: return 0;
  case CODEC_dictionary: return 1;
  case CODEC_integer: return 2;
  case CODEC_halved: return value_bytes / 2;
  default: return value_bytes;
  }
}

/* A warp's share of an array is cut into pieces of up to 16 bytes a lane, so that its loads are wide and
 * coalesced. With 32 bytes a lane:
 *
 *   | lane 0: 0-15 | lane 1: 0-15 | ... | lane 31: 0-15 | lane 0: 16-31 | ... | lane 31: 16-31 | */
SHARED_FUNCTION int piece_bytes(int lane_bytes) { return lane_bytes % 16 ? lane_bytes & -lane_bytes : 16; }

typedef struct {
  const void *data, *table;
  int table_entries;
  bool streaming; /* the matrix is too large to stay in the L2 cache, so it is read evict-first */
} value_store;

#endif
