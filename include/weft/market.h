/* Matrix Market files and edge lists. docs/files.md says what is read and what is refused. */
#ifndef WEFT_MARKET_H
#define WEFT_MARKET_H

#include <stdio.h>
#include <weft/matrix.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { WEFT_FORMAT_MARKET = 0, WEFT_FORMAT_EDGES } weft_format;

typedef struct {
  weft_type value_type; /* default: WEFT_F64, or WEFT_CF64 for a complex file */
  weft_format format;
  int64_t memory_limit; /* a matrix that needs more bytes is refused; default: the machine's memory */
  int64_t reserved[8];
} weft_market_options;

/* The whole matrix, both triangles, in host arrays that weft_market_free releases. Columns are 0-based,
 * WEFT_I32, sorted and distinct. Offsets are WEFT_I32 if nnz allows, else WEFT_I64. */
typedef struct {
  weft_csr csr;
  weft_symmetry symmetry; /* as the file declares it */
  int64_t reserved[8];
} weft_market;

/* Puts up to `capacity` bytes in `buffer` and returns how many, or 0 at the end. On failure it returns -1
 * and may point `reason` at words that last until the read returns. Runs on the caller's thread. */
typedef int64_t weft_read_callback(void *context, void *buffer, size_t capacity, const char **reason);

/* `options` may be NULL. A failure's message has the file's name, the line and the cause, and leaves
 * `matrix` zeroed. */
WEFT_API weft_status weft_market_read(const char *path, const weft_market_options *options,
                                      weft_market *matrix);
WEFT_API weft_status weft_market_read_from(weft_read_callback *read, void *context, const char *name,
                                           const weft_market_options *options, weft_market *matrix);

/* Frees the arrays and zeroes the struct. NULL, or a zeroed struct, does nothing. */
WEFT_API void weft_market_free(weft_market *matrix);

/* Each writes from host memory, in digits that read back exactly, and flushes the stream. The first gives
 * "coordinate general"; the second gives "array general" from column-major values. */
WEFT_API weft_status weft_market_write(FILE *stream, const weft_csr *csr);
WEFT_API weft_status weft_market_write_array(FILE *stream, int64_t rows, int64_t cols, weft_type value_type,
                                             const void *values);

/* The banner's word, or NULL past the last value. */
WEFT_API const char *weft_symmetry_name(weft_symmetry symmetry);

#ifdef __cplusplus
}
#endif

#endif
