// Modules, launches and textures. An image is recognised by comparing it with the build's fatbins, and the
// shared object beside the one that matches holds the same kernels, compiled for the host.
#include <glob.h>
#include <stdio.h>
#include <string.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "driver.h"

struct CUfunc_st {
  const emulator::kernel_entry *entry;
  CUcontext context;
  int max_dynamic_shared;
};

struct CUkern_st {
  emulator::kernel_entry entry;
  std::map<CUcontext, CUfunc_st> functions;
};

struct CUlib_st {
  std::map<std::string, CUkern_st> kernels;
};

namespace emulator {
namespace {

struct alignas(16) argument_bytes {
  unsigned char bytes[16];
};

struct texture {
  const char *base;
  size_t texel_bytes, texels;
  uint64_t allocation; // 0 once that is freed
};

std::map<std::string, CUlib_st> libraries;
CUlib_st *being_opened;
std::map<CUtexObject, texture> textures;
bool started_early; // the kernel that is running

// Stops at the first difference, because the image's length is not known.
bool file_is_image(const char *path, const unsigned char *image) {
  FILE *file = fopen(path, "rb");
  if (!file) return false;
  int byte = getc(file);
  while (byte == *image++ && (byte = getc(file)) != EOF) continue;
  fclose(file);
  return byte == EOF;
}

std::string host_code_for(const void *image) {
  std::string path;
  glob_t found{};
  glob(WEFT_KERNEL_DIRECTORY "/*.fatbin", 0, nullptr, &found);
  for (size_t i = 0; i < found.gl_pathc && path.empty(); i++)
    if (file_is_image(found.gl_pathv[i], static_cast<const unsigned char *>(image)))
      path = std::string(found.gl_pathv[i]) + ".so";
  globfree(&found);
  return path;
}

// Where parameter `index` begins, or, for one past the last, where they all end.
size_t offset_of(const kernel_entry &kernel, size_t index) {
  size_t offset = 0;
  for (size_t i = 0;; offset += kernel.parameters[i++].size) {
    const parameter &one = kernel.parameters[i];
    offset = (offset + one.alignment - 1) / one.alignment * one.alignment;
    if (i == index || one.size == 0) return offset;
  }
}

CUresult copy_arguments(const kernel_entry &kernel, void **extra, std::vector<argument_bytes> &copy) {
  const void *packed = nullptr;
  size_t size = 0;
  for (; extra && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) packed = extra[1];
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE) size = *static_cast<size_t *>(extra[1]);
  }
  if (size != offset_of(kernel, SIZE_MAX)) return CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
  copy.resize(size / sizeof(argument_bytes) + 1);
  if (packed) memcpy(copy.data(), packed, size);
  return CUDA_SUCCESS;
}

CUresult check_shape(const CUfunc_st &function, index3 grid, index3 block, size_t shared_bytes) {
  const uint64_t threads = uint64_t(block.x) * block.y * block.z;
  const bool fits = grid.x && grid.x <= INT32_MAX && grid.y && grid.y <= UINT16_MAX && grid.z &&
                    grid.z <= UINT16_MAX && threads && threads <= MAX_THREADS && block.z <= 64 &&
                    threads <= function.entry->max_threads &&
                    shared_bytes <= size_t(function.max_dynamic_shared);
  return fits ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

bool starts_early(const CUlaunchConfig &config) {
  for (unsigned i = 0; i < config.numAttrs; i++)
    if (config.attrs[i].id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
      return config.attrs[i].value.programmaticStreamSerializationAllowed;
  return false;
}

} // namespace

void add_kernel(const kernel_entry &entry) { being_opened->kernels[entry.name].entry = entry; }

const void *texel(unsigned long long texture, int index, size_t size) {
  const auto found = textures.find(texture);
  if (found == textures.end()) fault("texture %llu does not exist, or no longer", texture);
  const auto &source = found->second;
  if (!source.allocation) fault("the memory under a texture has been freed");
  if (size != source.texel_bytes) fault("%zu bytes are fetched from texels of %zu", size, source.texel_bytes);
  if (index < 0 || size_t(index) >= source.texels) fault("texel %d of %zu is fetched", index, source.texels);
  if (started_early) fault("a kernel that may start early reads a texture, which may be stale");
  emulator_counts.texture_fetches++;
  return source.base + index * size;
}

void forget_textures_over(uint64_t allocation) {
  for (auto &entry : textures)
    if (entry.second.allocation == allocation) entry.second.allocation = 0;
}

} // namespace emulator

using namespace emulator;

CUresult cuLibraryLoadData(CUlibrary *library, const void *code, CUjit_option *, void **, unsigned,
                           CUlibraryOption *, void **, unsigned) {
  NEEDS_DRIVER();
  const std::string path = host_code_for(code);
  if (path.empty()) return CUDA_ERROR_INVALID_IMAGE;
  *library = being_opened = &libraries[path];
  if (!dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) fault("%s", dlerror());
  emulator_counts.modules_loaded++;
  return CUDA_SUCCESS;
}

// Host code stays loaded, and a module is only ever asked for to force a load.
CUresult cuLibraryUnload(CUlibrary) { return CUDA_SUCCESS; }
CUresult cuLibraryGetModule(CUmodule *, CUlibrary) { return CUDA_SUCCESS; }

CUresult cuLibraryGetKernel(CUkernel *pKernel, CUlibrary library, const char *name) {
  NEEDS_DRIVER();
  const auto found = library->kernels.find(name);
  if (found == library->kernels.end()) return CUDA_ERROR_NOT_FOUND;
  *pKernel = &found->second;
  return CUDA_SUCCESS;
}

CUresult cuKernelGetFunction(CUfunction *pFunc, CUkernel kernel) {
  NEEDS_CONTEXT();
  const CUfunc_st fresh{&kernel->entry, current_context(),
                        limit(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)};
  const auto [function, added] = kernel->functions.emplace(current_context(), fresh);
  emulator_counts.kernels_loaded += added;
  *pFunc = &function->second;
  return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int *pi, CUfunction_attribute attrib, CUfunction hfunc) {
  NEEDS_CONTEXT();
  switch (attrib) {
  case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: *pi = int(hfunc->entry->max_threads); break;
  case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: *pi = hfunc->max_dynamic_shared; break;
  case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: *pi = 0; break; // not known for one kernel alone
  case CU_FUNC_ATTRIBUTE_PTX_VERSION: *pi = 10 * limit(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR); break;
  default: return CUDA_ERROR_INVALID_VALUE;
  }
  return CUDA_SUCCESS;
}

EXPORTED cuFuncGetParamInfo(CUfunction func, size_t paramIndex, size_t *paramOffset, size_t *paramSize) {
  for (size_t i = 0; i <= paramIndex; i++)
    if (func->entry->parameters[i].size == 0) return CUDA_ERROR_INVALID_VALUE;
  *paramOffset = offset_of(*func->entry, paramIndex);
  *paramSize = func->entry->parameters[paramIndex].size;
  return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction hfunc, CUfunction_attribute attrib, int value) {
  NEEDS_CONTEXT();
  if (attrib == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT) return CUDA_SUCCESS;
  if (attrib != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES ||
      value > limit(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN))
    return CUDA_ERROR_INVALID_VALUE;
  hfunc->max_dynamic_shared = value;
  return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *numBlocks, CUfunction func, int blockSize,
                                                     size_t dynamicSMemSize) {
  NEEDS_CONTEXT();
  *numBlocks = 0;
  if (check_shape(*func, {1, 1, 1}, {unsigned(blockSize), 1, 1}, dynamicSMemSize)) return CUDA_SUCCESS;
  const int by_threads = limit(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR) / blockSize;
  const int by_memory = limit(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) /
                        (int(dynamicSMemSize) + limit(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK));
  *numBlocks =
      std::min(std::min(by_threads, by_memory), limit(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR));
  return CUDA_SUCCESS;
}

CUresult emulator::prepare_launch(const CUlaunchConfig &config, CUfunction f, void **parameters, void **extra,
                                  kernel_run &run) {
  if (parameters) fault("arguments are taken only packed, as the call stack gives them");
  if (!f || f->context != current_context()) return CUDA_ERROR_INVALID_HANDLE;
  const index3 grid{config.gridDimX, config.gridDimY, config.gridDimZ};
  const index3 block{config.blockDimX, config.blockDimY, config.blockDimZ};
  const size_t shared_bytes = config.sharedMemBytes;
  std::vector<argument_bytes> arguments;
  CHECKED(check_shape(*f, grid, block, shared_bytes));
  CHECKED(copy_arguments(*f->entry, extra, arguments));
  emulator_counts.launches++;
  run = [=, backwards = std::make_shared<bool>()](bool early, grid_part part) {
    // The parity of the count's bits has no period, so a repeated sequence of launches meets both orders.
    if (part.index == 0) *backwards = __builtin_parityll(emulator_counts.kernels_run++);
    started_early = early;
    run_grid(*f->entry, arguments.data()->bytes, grid, block, shared_bytes, *backwards, part);
  };
  return CUDA_SUCCESS;
}

std::vector<operation> emulator::operations_of(const kernel_run &run, bool starts_early) {
  std::vector<operation> parts;
  for (grid_part part = {0, emulator_counts.overlaps ? 2U : 1U}; part.index < part.count; part.index++)
    parts.emplace_back([=] { run(starts_early, part); });
  return parts;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction f, void **kernelParams, void **extra) {
  NEEDS_CONTEXT();
  const bool early = starts_early(*config);
  kernel_run run;
  CHECKED(prepare_launch(*config, f, kernelParams, extra, run));
  emulator_counts.early_launches += early;
  for (const operation &part : operations_of(run, early)) CHECKED(enqueue(config->hStream, part));
  return CUDA_SUCCESS;
}

CUresult cuTexObjectCreate(CUtexObject *pTexObject, const CUDA_RESOURCE_DESC *pResDesc,
                           const CUDA_TEXTURE_DESC *, const CUDA_RESOURCE_VIEW_DESC *) {
  NEEDS_CONTEXT();
  CHECKED(unsafe_call());
  const auto &linear = pResDesc->res.linear;
  const size_t texel_bytes = 4 * size_t(linear.numChannels);
  if (pResDesc->resType != CU_RESOURCE_TYPE_LINEAR ||
      (texel_bytes != 4 && texel_bytes != 8 && texel_bytes != 16))
    return CUDA_ERROR_INVALID_VALUE;
  const texture made{reinterpret_cast<const char *>(linear.devPtr), texel_bytes,
                     linear.sizeInBytes / texel_bytes, allocation_holding(linear.devPtr, linear.sizeInBytes)};
  if (!made.allocation || linear.devPtr % limit(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT) ||
      made.texels > max_texels())
    return CUDA_ERROR_INVALID_VALUE;
  *pTexObject = ++emulator_counts.textures_made;
  textures[*pTexObject] = made;
  emulator_counts.live_textures++;
  emulator_counts.live_objects++;
  return CUDA_SUCCESS;
}

CUresult cuTexObjectDestroy(CUtexObject texObject) {
  NEEDS_CONTEXT();
  CHECKED(unsafe_call());
  if (!textures.erase(texObject)) fault("texture %llu is destroyed, and does not exist", texObject);
  emulator_counts.live_textures--;
  emulator_counts.live_objects--;
  return CUDA_SUCCESS;
}
