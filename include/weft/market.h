/* Reads matrices from files, and writes Matrix Market. docs/files.md says what is read and what is refused.
 */
#ifndef WEFT_MARKET_H
#define WEFT_MARKET_H

#include <stdio.h>
#include <weft/matrix.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Only text without a banner needs a format. Compression and archives are always found by content. */
typedef enum {
  WEFT_FORMAT_AUTO = 0, /* Matrix Market, Rutherford-Boeing, .npz, .npy, PETSc's binary format or KONECT's */
  WEFT_FORMAT_EDGES,    /* source, target and perhaps a weight, counting from 0 */
  WEFT_FORMAT_TRIPLETS, /* row, column and value, counting from 1 */
  WEFT_FORMAT_TABLE,    /* for vectors: as AUTO, but other text is rows of values */
  WEFT_FORMAT_MARKET = WEFT_FORMAT_AUTO
} weft_format;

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
  int dense;              /* whether the file has every value, and no positions */
  int64_t reserved[8];
} weft_market;

/* Puts up to `capacity` bytes in `buffer` and returns how many, or 0 at the end. On failure it returns -1
 * and may point `reason` at words that last until the read returns. Runs on the caller's thread. */
typedef int64_t weft_read_callback(void *context, void *buffer, size_t capacity, const char **reason);

/* `options` may be NULL. A failure's message has the file's name, the line of a text and the cause, and
 * leaves `matrix` zeroed. */
WEFT_API weft_status weft_market_read(const char *path, const weft_market_options *options,
                                      weft_market *matrix);
WEFT_API weft_status weft_market_read_from(weft_read_callback *read, void *context, const char *name,
                                           const weft_market_options *options, weft_market *matrix);

/* Frees the arrays and zeroes the struct. NULL, or a zeroed struct, does nothing. */
WEFT_API void weft_market_free(weft_market *matrix);

/* Each writes from host memory, in digits that read back exactly, and flushes the file. The first gives
 * "coordinate general"; the second gives "array general" from column-major values. */
WEFT_API weft_status weft_market_write(FILE *file, const weft_csr *csr);
WEFT_API weft_status weft_market_write_array(FILE *file, int64_t rows, int64_t cols, weft_type value_type,
                                             const void *values);

/* Each is NULL past the last value. A symmetry's name is the banner's word. */
WEFT_API const char *weft_format_name(weft_format format);
WEFT_API const char *weft_symmetry_name(weft_symmetry symmetry);

#ifdef __cplusplus
}
#endif

#endif
