/* The part of DLPack's ABI that a reader needs. A capsule named "dltensor" points at a tensor, and one named
 * "dltensor_versioned" at a versioned tensor. */
#ifndef WEFT_PYTHON_DLPACK_H
#define WEFT_PYTHON_DLPACK_H

#include <stdint.h>

enum { DLPACK_CPU = 1, DLPACK_CUDA = 2, DLPACK_CUDA_HOST = 3, DLPACK_CUDA_MANAGED = 13 };
enum { DLPACK_INT = 0, DLPACK_FLOAT = 2, DLPACK_BFLOAT = 4, DLPACK_COMPLEX = 5 };

typedef struct {
  void *data;
  int32_t device_type, device_id;
  int32_t ndim;
  uint8_t code, bits;
  uint16_t lanes;
  int64_t *shape, *strides; /* strides are in elements; NULL means row-major */
  uint64_t byte_offset;
} dlpack_tensor;

typedef struct {
  uint32_t major, minor;
  void *manager;
  void (*deleter)(void *);
  uint64_t flags;
  dlpack_tensor tensor;
} dlpack_versioned_tensor;

#endif
