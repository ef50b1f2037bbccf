/* What a program does between multiplies: an ordinary kernel that reads and writes x and y. */
#include "kernels/common/platform.cuh"

/* `zero` keeps the values as they are, which the compiler cannot know. */
DEVICE void rewrite_array(uint4 *array, int64_t count, unsigned zero) {
  for (int64_t i = int64_t(blockIdx.x) * blockDim.x + threadIdx.x; i < count;
       i += int64_t(gridDim.x) * blockDim.x) {
    uint4 words = array[i];
    words.x ^= zero;
    array[i] = words;
  }
}

KERNEL(rewrite, 256, 1, uint4 *x, int64_t x_count, uint4 *y, int64_t y_count, uint64_t zero) {
  rewrite_array(y, y_count, unsigned(zero));
  rewrite_array(x, x_count, unsigned(zero));
}
