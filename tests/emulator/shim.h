// Put before a kernel file, this lets a host C++ compiler build it: see src/kernels/common/platform.cuh.
#ifndef WEFT_EMULATOR_SHIM_H
#define WEFT_EMULATOR_SHIM_H

#include "intrinsics.h"

// One block runs at a time, so shared variables can be static. They are then all that a module has in its
// zeroed data, which the emulator fills with garbage before a launch.
#define __shared__ static
extern "C" __attribute__((visibility("hidden"))) char __bss_start[], _end[];

#define __host__
#define __device__
#define __forceinline__ inline
#define __noinline__ __attribute__((noinline))
#define __align__(bytes) __attribute__((aligned(bytes)))

#define GRID_CONSTANT
#define DEVICE inline
#define DEFINE_KERNEL(name, max_threads, min_blocks, ...)                                                    \
  static void name(__VA_ARGS__);                                                                             \
  __attribute__((constructor)) static void add_##name() { emulator::add<name>(#name, max_threads, name); }   \
  static void name(__VA_ARGS__)

template <class T>
T *dynamic_shared() {
  return static_cast<T *>(emulator::running.dynamic_shared);
}

namespace emulator {

template <class T>
const T &next_argument(const unsigned char *packed, size_t &offset) {
  offset = (offset + alignof(T) - 1) / alignof(T) * alignof(T) + sizeof(T);
  return *reinterpret_cast<const T *>(packed + offset - sizeof(T));
}

// Arguments in braces are evaluated from left to right, unlike those of a call.
template <auto Kernel, class... Parameters>
struct ordered_call {
  explicit ordered_call(const Parameters &...arguments) { Kernel(arguments...); }

  static void unpack([[maybe_unused]] const unsigned char *packed) {
    [[maybe_unused]] size_t offset = 0;
    const ordered_call call{next_argument<Parameters>(packed, offset)...};
  }
};

template <auto Kernel, class... Parameters>
void add(const char *name, unsigned max_threads, void (*)(Parameters...)) {
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a parameter may be a pointer
  static constexpr parameter parameters[] = {{sizeof(Parameters), alignof(Parameters)}..., {0, 1}};
  add_kernel({name, max_threads, parameters, ordered_call<Kernel, Parameters...>::unpack, __bss_start, _end});
}

} // namespace emulator

#endif
