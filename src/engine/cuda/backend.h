/* The CUDA back end. In a build without it, device_count, device_facts and open fail, saying so. */
#ifndef WEFT_CUDA_BACKEND_H
#define WEFT_CUDA_BACKEND_H

#include "base/backend.h"
#include "base/passes.h"
#include "base/user_kernel.h"

extern const backend cuda_backend;
extern const dense_backend cuda_dense_backend;
extern const pass_backend cuda_pass_backend;
extern const user_kernel_backend cuda_user_kernels;

#endif
