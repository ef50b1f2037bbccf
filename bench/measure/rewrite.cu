/* What a program does between multiplies: an ordinary kernel that reads and writes x and y. */
#include "kernels/common/platform.cuh"

/* `zero` keeps the values as they are, which the compiler cannot know. */
DEVICE void rewrite_array(void *vector, int64_t count, unsigned zero) {
  uint4 *array = static_cast<uint4 *>(vector);
  for (int64_t i = int64_t(blockIdx.x) * blockDim.x + threadIdx.x; i < count;
       i += int64_t(gridDim.x) * blockDim.x) {
    uint4 words = array[i];
    words.x ^= zero;
    array[i] = words;
  }
}

KERNEL(rewrite, 256, 1, void *x, int64_t x_count, void *y, int64_t y_count, uint64_t zero) {
  rewrite_array(y, y_count, unsigned(zero));
  rewrite_array(x, x_count, unsigned(zero));
}
