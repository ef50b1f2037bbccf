/* The CUDA back end. In a build without it, device_count, device_facts and open fail, saying so. */
#ifndef WEFT_CUDA_BACKEND_H
#define WEFT_CUDA_BACKEND_H

#include "base/backend.h"

extern const backend cuda_backend;

#endif
