// Kernels as a user might write them, which the tests load from a file.
#include "kernels/common/platform.cuh"

KERNEL(affine, 256, 1, char sign, double2 line, const double *x, short n, double *y) {
  const int i = int(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < n) y[i] += sign * (line.x * x[i] + line.y);
}

KERNEL(from_textures, 256, 1, cudaTextureObject_t floats, cudaTextureObject_t doubles, double *out) {
  const int i = int(threadIdx.x);
  const int2 bits = tex1Dfetch<int2>(doubles, i);
  out[i] = tex1Dfetch<float>(floats, i) * __hiloint2double(bits.y, bits.x);
}

KERNEL(through_shared, 256, 1, int words, int *out) {
  if (threadIdx.y == 1) dynamic_shared<int>()[words - 1] = words;
  __syncthreads();
  if (threadIdx.y == 0) out[blockIdx.z] = dynamic_shared<int>()[words - 1];
}
