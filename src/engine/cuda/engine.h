/* A CUDA engine: a device, the stream that its work goes on, and what that work needs on the way. */
#ifndef WEFT_CUDA_ENGINE_H
#define WEFT_CUDA_ENGINE_H

#include "base/backend.h"
#include "base/precision.h"
#include "cuda/capture.h"
#include "cuda/recorder.h"
#include "driver/cublas.h"
#include "driver/lender.h"
#include "driver/mark.h"
#include "driver/memory.h"
#include "driver/texture.h"

enum { MAX_BORROWED = 64 };

/* Device memory that is kept from call to call, and grows. */
typedef struct {
  void *block;
  size_t bytes;
} kept_buffer;

typedef struct {
  const void *sweep;
  weft_type type;
  kernel loaded;
} loaded_sweep;

typedef struct {
  counted owners; /* the program's handle, and the graphs that it was captured into */
  device *gpu;
  CUstream stream;
  lender *lender; /* NULL unless the program has given an allocator */
  texture_cache textures;
  kept_buffer staged_x, staged_y;
  cublas_handle blas; /* these three are made at first use */
  scratch shared_scratch;
  loaded_sweep *sweeps;
  int sweep_count;
  int open_arenas;

  /* From cuda_engine_begin() to cuda_engine_end(). */
  device_visit visit;
  capture *capturing;    /* unless NULL, nothing may be borrowed, read back or waited for */
  bool follows_stranger; /* in a graph, after a node that is not Weft's: starting early then costs time */
  bool must_wait;        /* the call reads or writes host memory, and so is complete on return */
  bool keeps_pool;       /* the next call is likely to borrow as much, and a later one trims */
  void *borrowed[MAX_BORROWED];
  int borrowed_count;

  /* The last call outside a capture: its end, and its stream by handle and by number. */
  work_mark mark;
  uint64_t last_handle, last_stream;
  capture *captures;
} cuda_engine;

static inline cuda_engine *as_cuda_engine(backend_engine *engine) { return (cuda_engine *)engine; }

/* The back end's table takes these, and device_count and device_facts from driver/device.h. */
weft_status cuda_engine_open(int ordinal, backend_engine **opened);
weft_status cuda_engine_set_stream(backend_engine *engine, void *stream);
weft_status cuda_engine_set_allocator(backend_engine *engine, const weft_allocator *allocator);
weft_status cuda_engine_synchronize(backend_engine *engine);
void cuda_engine_close(backend_engine *engine);

/* Work is put on the stream between these two, which do not nest:
 *
 *   TRY(cuda_engine_begin(engine));
 *   return cuda_engine_end(engine, do_the_work(engine));
 *
 * `begin` enters the device, orders the stream after the engine's earlier work, and sets `capturing`. `end`
 * gives back what was borrowed, waits if anything was or if `must_wait` is set, leaves the device, and
 * returns the first failure. */
weft_status cuda_engine_begin(cuda_engine *engine);
weft_status cuda_engine_end(cuda_engine *engine, weft_status status);

/* For work on the device's memory alone. While an arena is open it does not wait, as closing that will. */
weft_status cuda_engine_end_queued(cuda_engine *engine, weft_status status);

/* Everything below is called between the two. */

/* Fails if the stream is being captured or the launches recorded, with "cannot `action` while ...", and
 * leaves the capture valid. */
weft_status cuda_engine_refuse_capture(const cuda_engine *engine, const char *action);

/* If the stream is being captured, makes the graph an owner of the object. */
weft_status cuda_engine_keep(cuda_engine *engine, counted *object);

/* Where a block comes from if the engine has no lender, and so how it is freed. */
typedef enum {
  AS_BORROWED, /* device_borrow() */
  AS_LASTING,  /* device_allocate_on() */
  AS_SEPARATE  /* device_allocate() */
} block_kind;

/* A block that is not initialised, for use in the order of the engine's work. */
weft_status cuda_engine_allocate(cuda_engine *engine, block_kind kind, size_t bytes, void **block);

/* Scratch for the engine's plain calls. Free it even if this fails. */
weft_status cuda_engine_make_scratch(cuda_engine *engine, scratch_size size, scratch *made);

/* The scratch for this call: `own`, or in a graph one that is as large. */
weft_status cuda_engine_scratch(cuda_engine *engine, const scratch *own, scratch *usable);

/* Scratch for a dense call or for plain CSR, which the engine keeps for the next. */
weft_status cuda_engine_shared_scratch(cuda_engine *engine, size_t bytes, void **block);

/* The same with a zeroed part. */
weft_status cuda_engine_shared_parts(cuda_engine *engine, scratch_size need, scratch *usable);

/* Waits for the stream. */
weft_status cuda_engine_wait(cuda_engine *engine);

/* A temporary, not initialised, that lasts until cuda_engine_end(). */
weft_status cuda_engine_borrow(cuda_engine *engine, size_t bytes, void **block);
#define BORROW(engine, pointer, count)                                                                       \
  cuda_engine_borrow(engine, (size_t)(count) * sizeof *(pointer), (void **)&(pointer))

/* Ends early the temporaries that were borrowed since `borrowed_count` was `mark`. */
void cuda_engine_give_back(cuda_engine *engine, int mark);

/* Makes `buffer` hold at least `bytes`. If it has to grow, its contents are lost. */
weft_status cuda_engine_reserve(cuda_engine *engine, kept_buffer *buffer, size_t bytes);

/* In the stream's order, between any two kinds of memory. `read` then waits, so that `host` is ready. */
weft_status cuda_engine_copy(cuda_engine *engine, void *to, const void *from, size_t bytes);
weft_status cuda_engine_read(cuda_engine *engine, void *host, const void *from, size_t bytes);
weft_status cuda_engine_fill(cuda_engine *engine, void *to, unsigned char byte, size_t bytes);

/* A texture over device memory, or none where plain loads must serve, as they must in a graph. */
texture cuda_engine_texture(cuda_engine *engine, const void *elements, const pointer_facts *memory,
                            int64_t count, size_t texel_bytes);

/* Looks a kernel of one parameter up and launches it, for work that is done once:
 * RUN(engine, &scan_module, "scan", arguments, .blocks = b, .threads = 256). */
#define RUN(engine, from, name, argument, ...)                                                               \
  cuda_engine_run(engine, from, name, &(argument), sizeof(argument), (launch_shape){__VA_ARGS__})
weft_status cuda_engine_run(cuda_engine *engine, module *from, const char *name, const void *argument,
                            size_t size, launch_shape shape);

#endif
