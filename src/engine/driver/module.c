#include "driver/module.h"

#include <pthread.h>

/* Dependent launch came with compute capability 9.0, and graphs can hold it since CUDA 12.3. */
enum { EARLY_START_ARCHITECTURE = 90, EARLY_START_DRIVER = 12030 };

weft_status module_load(module *from) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  CUresult result = CUDA_SUCCESS;
  pthread_mutex_lock(&lock);
  if (!from->library) {
    CUlibrary library = NULL;
    result = cu.LibraryLoadData(&library, from->image, NULL, NULL, 0, NULL, NULL, 0);
    if (result == CUDA_SUCCESS) from->library = library;
  }
  pthread_mutex_unlock(&lock);
  return driver_status(result, "load the kernels");
}

weft_status kernel_load(module *from, const char *name, kernel *loaded) {
  CUkernel portable = NULL;
  int architecture = 0;
  TRY(module_load(from));
  const CUresult found = cu.LibraryGetKernel(&portable, from->library, name);
  if (found == CUDA_ERROR_NOT_FOUND)
    return FAIL(WEFT_ERROR_ARGUMENT, "the module has no kernel \"%s\"", name);
  TRY(driver_status(found, "load the kernels"));
  TRY(driver_status(cu.KernelGetFunction(&loaded->function, portable), "load the kernels"));
  /* Code compiled for an older architecture runs on a newer device too, but without its wait. */
  TRY(CU(FuncGetAttribute, &architecture, CU_FUNC_ATTRIBUTE_PTX_VERSION, loaded->function));
  loaded->can_start_early = architecture >= EARLY_START_ARCHITECTURE && cu.version >= EARLY_START_DRIVER;
  return WEFT_OK;
}

/* The limit goes to the most there is, so that one engine never lowers it under another. */
weft_status kernel_allow_shared(const device *gpu, const kernel *loaded, size_t bytes) {
  int allowed = 0, fixed = 0;
  TRY(CU(FuncGetAttribute, &allowed, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, loaded->function));
  if (bytes <= (size_t)allowed) return WEFT_OK;
  TRY(CU(FuncGetAttribute, &fixed, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, loaded->function));
  const int most = gpu->limits.shared_per_block - fixed;
  if (bytes > (size_t)most)
    return FAIL(WEFT_ERROR_UNSUPPORTED, "the kernel can have %d bytes of dynamic shared memory, not %zu",
                most, bytes);
  return CU(FuncSetAttribute, loaded->function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, most);
}

weft_status kernel_occupancy(const kernel *loaded, int threads, size_t shared_bytes, int *blocks) {
  return CU(OccupancyMaxActiveBlocksPerMultiprocessor, blocks, loaded->function, threads, shared_bytes);
}
