/* Devices, and the engines that run work on them. */
#ifndef WEFT_ENGINE_H
#define WEFT_ENGINE_H

#include <weft/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* An engine serves one thread at a time. Engines and matrices may be destroyed in any order. */
typedef struct weft_engine weft_engine;

typedef enum { WEFT_DEVICE_CPU = 1, WEFT_DEVICE_CUDA } weft_device_kind;

typedef struct {
  weft_device_kind kind;
  char id[16]; /* what weft_engine_create takes: "cpu", "cuda:0" */
  char name[256];
  int64_t memory_bytes;
  int multiprocessors;              /* on the CPU, OpenMP threads */
  int compute_major, compute_minor; /* CUDA only */
  int driver_version;               /* CUDA only: 1000 * major + 10 * minor */
  int64_t bus_address; /* CUDA only: PCI domain << 16 | bus << 8 | device, the same in every process */
  int64_t reserved[7];
} weft_device_facts;

typedef struct {
  weft_device_facts device;
  char reason[256]; /* why this device: for "auto" on the CPU, why no GPU could be used */
  int64_t reserved[8];
} weft_engine_facts;

/* Device 0 is the CPU and the GPUs follow, so the count is at least 1. Both calls start the CUDA driver,
 * where there is one, but make no context. */
WEFT_API weft_status weft_device_count(int *count);
WEFT_API weft_status weft_device_get_facts(int index, weft_device_facts *facts);

/* `device` is "cpu", "cuda", "cuda:N", or "auto" (also NULL): the first usable GPU, else the CPU. */
WEFT_API weft_status weft_engine_create(const char *device, weft_engine **engine);
WEFT_API weft_status weft_engine_get_facts(const weft_engine *engine, weft_engine_facts *facts);

/* Moves the engine from CUDA's legacy default stream, or from the last one set, to a CUstream or
 * cudaStream_t. New work is ordered after the old, and the host waits for nothing. A CPU engine ignores the
 * stream. */
WEFT_API weft_status weft_engine_set_stream(weft_engine *engine, void *cuda_stream);
WEFT_API weft_status weft_engine_synchronize(weft_engine *engine);

/* A program's own source of device memory. Any thread that calls Weft may call these, with the device's
 * context current for the first two, and they must not call Weft. */
typedef struct {
  /* A block, aligned to 256 bytes, that work queued on the stream from now on may use; or NULL. The stream is
   * the engine's, and is not being captured. */
  void *(*allocate)(void *context, size_t bytes, void *cuda_stream);

  /* With the arguments that allocated it. Weft's work on the block is complete, or is queued on that stream.
   */
  void (*release)(void *context, void *block, size_t bytes, void *cuda_stream);

  /* Unless NULL, the last call: no engine has the allocator any more, and every block has come back. */
  void (*destroy)(void *context);
  void *context;
  int64_t reserved[8];
} weft_allocator;

/* From now on the device memory for this engine's calls comes from a copy of `allocator`, or if that is NULL
 * from Weft. Each block goes back to where it came from. A CPU engine only destroys the allocator. If the
 * call fails, nothing is called. */
WEFT_API weft_status weft_engine_set_allocator(weft_engine *engine, const weft_allocator *allocator);

/* Waits for work in flight. NULL does nothing. */
WEFT_API void weft_engine_destroy(weft_engine *engine);

#ifdef __cplusplus
}
#endif

#endif
