// Small kernels that show what the driver layer, and the emulator, did with them.
#include "kernels/common/platform.cuh"
#include "probes.h"

constexpr unsigned ALL = ~0U;

KERNEL(mixed_arguments, 32, 1, char a, double b, short c, uint4 d, int e, double *out, float f) {
  const double seen[] = {double(a), b, double(c), double(d.x), double(d.w), double(e), f};
  if (threadIdx.x < 7) out[threadIdx.x] = seen[threadIdx.x];
}

KERNEL(no_arguments, 32, 1, void) {}

KERNEL(coordinates, 256, 8, const GRID_CONSTANT probe p) {
  const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  const unsigned index = block * blockDim.x * blockDim.y * blockDim.z + thread;
  p.out[index] = index;
}

// Steps that do not commute, so that the result shows their order.
KERNEL(append_digit, 1, 1, const GRID_CONSTANT probe p) {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
  *p.out = *p.out * 10 + p.value;
}

KERNEL(reverse_in_shared, 1024, 1, const GRID_CONSTANT probe p) {
  uint32_t *words = dynamic_shared<uint32_t>();
  for (unsigned i = threadIdx.x; i < p.value; i += blockDim.x) words[i] = i;
  __syncthreads();
  for (unsigned i = threadIdx.x; i < p.value; i += blockDim.x) p.out[i] = words[p.value - 1 - i];
}

KERNEL(fetch, 256, 1, const GRID_CONSTANT fetch_probe p) {
  const int i = int(threadIdx.x);
  if (p.words == 1) p.out[i] = tex1Dfetch<unsigned>(p.texture, p.offset + i);
  if (p.words == 2) reinterpret_cast<uint2 *>(p.out)[i] = tex1Dfetch<uint2>(p.texture, p.offset + i);
  if (p.words == 4) reinterpret_cast<uint4 *>(p.out)[i] = tex1Dfetch<uint4>(p.texture, p.offset + i);
}

// Only the first `value` threads take part.
KERNEL(collectives, 1024, 1, const GRID_CONSTANT probe p) {
  __shared__ unsigned mirror[1024];
  const unsigned t = threadIdx.x;
  if (t >= p.value) return;
  uint32_t *out = p.out + (blockIdx.x * p.value + t) * COLLECTIVES;
  out[SHUFFLE] = __shfl_sync(ALL, t, 35);
  out[SHUFFLE_UP] = __shfl_up_sync(ALL, t, 3);
  out[SHUFFLE_DOWN] = __shfl_down_sync(ALL, t, 2, 8);
  out[SHUFFLE_XOR] = __shfl_xor_sync(ALL, t, 5);
  out[SHUFFLE_WIDE] = unsigned(__shfl_xor_sync(ALL, t + 0.5, 16) * 2);
  out[BALLOT] = __ballot_sync(ALL, t % 4 == 1);
  out[ANY_ALL] = __any_sync(ALL, t == 40) ? 1 : 0;
  out[ANY_ALL] += __all_sync(ALL, t != 70) ? 2 : 0;
  out[MATCH] = __match_any_sync(ALL, t / 8);
  out[BLOCK_VOTES] = 4 * __syncthreads_count(t % 2 == 0);
  out[BLOCK_VOTES] += __syncthreads_or(t == 3) ? 1 : 0;
  out[BLOCK_VOTES] += __syncthreads_and(t != 3) ? 2 : 0;
  mirror[t] = t + blockIdx.x;
  __syncthreads();
  out[MIRROR] = mirror[p.value - 1 - t];
}

KERNEL(atomics, 256, 1, const GRID_CONSTANT probe p) {
  const unsigned t = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(reinterpret_cast<unsigned long long *>(p.out), 1ULL << 31);
  atomicSub(p.out + 2, 1U);
  atomicOr(p.out + 3, 1U << t % 20);
  atomicMax(p.out + 4, t);
  atomicMin(reinterpret_cast<int *>(p.out + 5), -int(t));
  if (atomicCAS(p.out + 6, 0U, 9U) == 0) atomicAdd(p.out + 7, 1U);
}

KERNEL(bit_functions, 1, 1, const GRID_CONSTANT probe p) {
  const unsigned x = p.value, y = 0x89abcdefU;
  const unsigned results[] = {unsigned(__popc(x)),
                              unsigned(__clz(x)),
                              unsigned(__ffs(x)),
                              unsigned(__clzll(x)),
                              __brev(x),
                              __byte_perm(x, y, 0x7240),
                              __funnelshift_l(x, y, 36),
                              __funnelshift_r(x, y, 8),
                              __umulhi(x, y),
                              unsigned(__double_as_longlong(double(x)) >> 32)};
  for (unsigned i = 0; i < sizeof results / sizeof *results; i++) p.out[i] = results[i];
}

KERNEL(read_unwritten_shared, 32, 1, const GRID_CONSTANT probe p) {
  __shared__ volatile unsigned fixed[2];
  fixed[p.value] = 0;
  p.out[0] = fixed[1 - p.value];
  p.out[1] = *dynamic_shared<unsigned>();
}

// Never launched on a GPU.
KERNEL(misbehave, 32, 1, const GRID_CONSTANT probe p) {
  if (p.value == PARTIAL_MASK) __syncwarp(1);
  if (threadIdx.x % 2)
    __syncthreads();
  else
    __syncwarp();
}
