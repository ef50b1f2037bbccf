/* The user's own kernels, through the module cache and the call stack. */
#ifndef WEFT_CUDA_USER_KERNEL_H
#define WEFT_CUDA_USER_KERNEL_H

#include "base/user_kernel.h"

extern const user_kernel_backend cuda_user_kernels;

#endif
