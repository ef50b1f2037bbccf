/* What a kernel file needs from its compiler. A compiler other than nvcc is given its own DEFINE_KERNEL,
 * GRID_CONSTANT, DEVICE and dynamic_shared before this file, along with CUDA's built-in names. */
#ifndef WEFT_KERNELS_COMMON_PLATFORM_CUH
#define WEFT_KERNELS_COMMON_PLATFORM_CUH

#include <stddef.h>
#include <stdint.h>

/* KERNEL(name, max_threads, min_blocks, parameters...) { body } defines a kernel that the host finds by
 * `name`, which may be the result of another macro. `min_blocks` is how many blocks should fit on a
 * multiprocessor. A struct parameter is declared `const GRID_CONSTANT type p`, and is then never copied. */
#define KERNEL(name, max_threads, min_blocks, ...) DEFINE_KERNEL(name, max_threads, min_blocks, __VA_ARGS__)

#ifdef __CUDACC__

/* Some architectures hold fewer threads than others, and asking for more is an error. */
#if __CUDA_ARCH__ == 750
#define RESIDENT_THREADS 1024
#elif __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000 || __CUDA_ARCH__ == 1030
#define RESIDENT_THREADS 2048
#else
#define RESIDENT_THREADS 1536
#endif
#define RESIDENT_BLOCKS(threads, wanted)                                                                     \
  ((threads) * (wanted) <= RESIDENT_THREADS ? (wanted) : RESIDENT_THREADS / (threads))

#define DEFINE_KERNEL(name, max_threads, min_blocks, ...)                                                    \
  extern "C" __global__ void __launch_bounds__(max_threads, RESIDENT_BLOCKS(max_threads, min_blocks))        \
      name(__VA_ARGS__)
#define GRID_CONSTANT __grid_constant__
#define DEVICE __device__ __forceinline__

/* The block's dynamic shared memory, aligned to 16 bytes. */
template <class T>
DEVICE T *dynamic_shared() {
  extern __shared__ uint4 dynamic_shared_memory[];
  return reinterpret_cast<T *>(dynamic_shared_memory);
}

#endif

#endif
