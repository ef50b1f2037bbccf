/* Checks of vectors, and of scalars that may be on a device. */
#ifndef WEFT_API_VECTOR_H
#define WEFT_API_VECTOR_H

#include "base/vector.h"

/* Fails, calling the vector `name`, if it is NULL or on another device. */
weft_status check_vector(device_handle device, const char *name, const weft_vector *vector);

/* For a scalar or a result of `type` that may be in host memory or on the engine's device. */
weft_status check_scalar(const weft_engine *engine, const char *name, const void *scalar, weft_type type);

#endif
