/* The version, statuses and element types. */
#ifndef WEFT_TYPES_H
#define WEFT_TYPES_H

#include <stddef.h>
#include <stdint.h>

#define WEFT_VERSION_MAJOR 0
#define WEFT_VERSION_MINOR 1
#define WEFT_VERSION_PATCH 0

#define WEFT_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* After any status but WEFT_OK, weft_last_error() says what went wrong. */
typedef enum {
  WEFT_OK = 0,
  WEFT_ERROR_ARGUMENT,     /* the call's input is wrong */
  WEFT_ERROR_MEMORY,       /* host or device memory ran out */
  WEFT_ERROR_UNAVAILABLE,  /* a device, a driver or an optional library is missing */
  WEFT_ERROR_UNSUPPORTED,  /* valid input that is past one of Weft's limits */
  WEFT_ERROR_DEVICE,       /* the CUDA driver reported a failure */
  WEFT_ERROR_IO,           /* a file could not be read or written */
  WEFT_ERROR_FORMAT,       /* a file's content is malformed */
  WEFT_ERROR_NOT_CONVERGED /* a solve ended short of its tolerance */
} weft_status;

/* A complex number is its real part followed by its imaginary part, as in C, C++ and CUDA. Where a type
 * is left zero, indices are WEFT_I32 and values are WEFT_F64. WEFT_F16 (IEEE binary16) and WEFT_BF16 only
 * store numbers, which are summed as floats; a call that takes them says so. */
typedef enum {
  WEFT_TYPE_DEFAULT = 0,
  WEFT_I32,
  WEFT_I64,
  WEFT_F32,
  WEFT_F64,
  WEFT_CF32,
  WEFT_CF64,
  WEFT_F16,
  WEFT_BF16
} weft_type;

/* Element (i, j) of a dense matrix is at i * ld + j, or at i + j * ld. */
typedef enum { WEFT_ROW_MAJOR = 0, WEFT_COLUMN_MAJOR } weft_order;

/* The version of the library in use, as "major.minor.patch". */
WEFT_API const char *weft_version(void);

/* This thread's last failure, in words. The text lasts until the thread's next failure. */
WEFT_API const char *weft_last_error(void);

/* The bytes of one element, or 0 if `type` names none. */
WEFT_API size_t weft_type_size(weft_type type);

/* "i32", "i64", "f32", "f64", "cf32", "cf64", "f16" or "bf16", or NULL if `type` names none. */
WEFT_API const char *weft_type_name(weft_type type);

#ifdef __cplusplus
}
#endif

#endif
