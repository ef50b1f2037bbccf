#include "cuda/user_kernel.h"

#include <elf.h>
#include <inttypes.h>
#include <pthread.h>
#include <string.h>

#include "base/memory.h"
#include "cuda/engine.h"
#include "driver/compiler.h"

enum { MAX_GRID_YZ = 65535, MAX_BLOCK_Z = 64 };

struct backend_module {
  counted owners; /* the handle, and the graphs that have its kernels */
  device *gpu;
  module code;
};

struct backend_kernel {
  backend_module *from;
  kernel loaded;
  int max_threads;
  int parameter_count; /* -1 if the driver cannot tell */
  size_t offsets[MAX_USER_ARGUMENTS], sizes[MAX_USER_ARGUMENTS];
};

struct user_texture {
  const void *data;
  int64_t size;
  CUtexObject object;
  struct user_texture *next;
};

static void destroy_module(counted *owners) {
  backend_module *loaded = (backend_module *)owners;
  device_visit visit;
  if (loaded->code.library && device_enter(loaded->gpu, &visit) == WEFT_OK) {
    cu.LibraryUnload(loaded->code.library);
    device_leave(&visit);
  }
  device_release(loaded->gpu);
  free(loaded);
}

static void unload(backend_module *loaded) {
  device_wait(loaded->gpu);
  counted_release(&loaded->owners);
}

/* The driver copies the image. It is loaded onto the device at once, so that its faults are reported here. */
static weft_status load_image(device *gpu, const void *image, backend_module **loaded) {
  weft_status status = WEFT_OK;
  backend_module *made = NULL;
  device_visit visit;
  CUmodule on_device = NULL;
  TRY(ALLOCATE(made, 1));
  *made =
      (backend_module){.owners = {1, destroy_module}, .gpu = device_retain(gpu), .code = {.image = image}};
  TRY_OR_DONE(device_enter(gpu, &visit));
  status = module_load(&made->code);
  if (status == WEFT_OK)
    status = driver_status(cu.LibraryGetModule(&on_device, made->code.library), "load the kernels");
  device_leave(&visit);
done:
  if (status == WEFT_OK)
    *loaded = made;
  else
    unload(made);
  return status;
}

/* The driver is not told an image's length, and would read past the end of a cubin or fatbin that is cut
 * short. */
static bool is_cut_short(const char *image, size_t bytes) {
  struct {
    uint32_t magic;
    uint16_t version, header_bytes;
    uint64_t bytes;
  } fatbin = {0};
  Elf64_Ehdr elf = {0};
  memcpy(&fatbin, image, bytes < sizeof fatbin ? bytes : sizeof fatbin);
  memcpy(&elf, image, bytes < sizeof elf ? bytes : sizeof elf);
  if (bytes < sizeof elf) return true;
  if (fatbin.magic == 0xba55ed50) return fatbin.bytes > bytes || fatbin.header_bytes > bytes - fatbin.bytes;
  return memcmp(elf.e_ident, ELFMAG, SELFMAG) == 0 &&
         (elf.e_shoff > bytes || (size_t)elf.e_shnum * elf.e_shentsize > bytes - elf.e_shoff ||
          elf.e_phoff > bytes || (size_t)elf.e_phnum * elf.e_phentsize > bytes - elf.e_phoff);
}

static weft_status load(backend_engine *engine, const void *image, size_t bytes, backend_module **loaded) {
  if (is_cut_short(image, bytes)) return FAIL(WEFT_ERROR_FORMAT, "not a whole cubin, fatbin or PTX file");
  return load_image(as_cuda_engine(engine)->gpu, image, loaded);
}

static weft_status compile(backend_engine *engine, const char *source, const char *const *options,
                           backend_module **loaded) {
  device *gpu = as_cuda_engine(engine)->gpu;
  char *image = NULL;
  weft_status status = compile_for(gpu, source, options, &image);
  if (status == WEFT_OK) status = load_image(gpu, image, loaded);
  free(image);
  return status;
}

static weft_status describe(module *from, const char *name, backend_kernel *found) {
  TRY(kernel_load(from, name, &found->loaded));
  CUfunction function = found->loaded.function;
  int count = cu.FuncGetParamInfo ? 0 : -1;
  while (count >= 0 && count < MAX_USER_ARGUMENTS &&
         cu.FuncGetParamInfo(function, (size_t)count, &found->offsets[count], &found->sizes[count]) ==
             CUDA_SUCCESS)
    count++;
  found->parameter_count = count;
  return CU(FuncGetAttribute, &found->max_threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function);
}

static weft_status find(backend_module *from, const char *name, backend_kernel **found) {
  device_visit visit;
  TRY(ALLOCATE(*found, 1));
  (*found)->from = from;
  TRY(device_enter(from->gpu, &visit));
  const weft_status status = describe(&from->code, name, *found);
  device_leave(&visit);
  return status;
}

static weft_status check_arguments(const backend_kernel *target, const user_argument *arguments, int count) {
  if (target->parameter_count < 0) return WEFT_OK;
  if (count != target->parameter_count)
    return FAIL(WEFT_ERROR_ARGUMENT, "it takes %d arguments, and was given %d", target->parameter_count,
                count);
  for (int i = 0; i < count; i++) {
    const size_t size = arguments[i].kind == ARGUMENT_VALUE ? arguments[i].bytes : sizeof(void *);
    if (size != target->sizes[i])
      return FAIL(WEFT_ERROR_ARGUMENT, "argument %d has %zu bytes, and its parameter %zu", i, size,
                  target->sizes[i]);
  }
  return WEFT_OK;
}

static weft_status make_shape(const backend_kernel *target, const weft_launch *launch, launch_shape *shape) {
  const int64_t *grid = launch->grid;
  const int *block = launch->block;
  const double threads = (double)block[0] * (block[1] ? block[1] : 1) * (block[2] ? block[2] : 1);
  if (grid[0] < 0 || (uint64_t)grid[1] > MAX_GRID_YZ || (uint64_t)grid[2] > MAX_GRID_YZ)
    return FAIL(WEFT_ERROR_ARGUMENT, "no grid has %" PRId64 " x %" PRId64 " x %" PRId64 " blocks", grid[0],
                grid[1], grid[2]);
  if (block[0] < 1 || block[1] < 0 || (unsigned)block[2] > MAX_BLOCK_Z || threads > target->max_threads)
    return FAIL(WEFT_ERROR_ARGUMENT, "a block has 1 to %d threads, not %d x %d x %d", target->max_threads,
                block[0], block[1], block[2]);
  *shape = (launch_shape){.blocks = grid[0],
                          .blocks_y = (int)grid[1],
                          .blocks_z = (int)grid[2],
                          .threads = block[0],
                          .threads_y = block[1],
                          .threads_z = block[2],
                          .shared_bytes = launch->shared_bytes};
  return WEFT_OK;
}

static weft_status run(cuda_engine *engine, const backend_kernel *target, const launch_shape *shape,
                       const user_argument *arguments, int count) {
  void *copies[MAX_USER_ARGUMENTS];
  call_stack stack;
  stack.size = 0;
  TRY(cuda_engine_keep(engine, &target->from->owners));
  if (shape->shared_bytes) TRY(kernel_allow_shared(engine->gpu, &target->loaded, shape->shared_bytes));
  for (int i = 0; i < count; i++) {
    const user_argument *argument = &arguments[i];
    /* An offset that the driver gave serves as an alignment, and holds where C's differs from CUDA's. */
    const size_t alignment = target->parameter_count > 0 && i > 0 ? target->offsets[i] : argument->alignment;
    if (argument->kind == ARGUMENT_VALUE) {
      call_stack_push(&stack, argument->data, argument->bytes, alignment);
      continue;
    }
    TRY(cuda_engine_refuse_capture(engine, "pass a host array"));
    TRY(cuda_engine_borrow(engine, argument->bytes, &copies[i]));
    TRY(cuda_engine_copy(engine, copies[i], argument->data, argument->bytes));
    call_stack_push(&stack, &copies[i], sizeof copies[i], alignment);
  }
  TRY(call_stack_launch(&stack, &target->loaded, shape));
  for (int i = 0; i < count; i++)
    if (arguments[i].kind == ARGUMENT_HOST)
      TRY(cuda_engine_copy(engine, (void *)arguments[i].data, copies[i], arguments[i].bytes));
  return WEFT_OK;
}

static weft_status launch_kernel(backend_engine *engine, const backend_kernel *target,
                                 const weft_launch *launch, const user_argument *arguments, int count) {
  cuda_engine *self = as_cuda_engine(engine);
  launch_shape shape;
  TRY(check_arguments(target, arguments, count));
  TRY(make_shape(target, launch, &shape));
  shape.stream = self->stream;
  TRY(cuda_engine_begin(self));
  return cuda_engine_end(self, run(self, target, &shape, arguments, count));
}

static weft_status add_texture(const device *gpu, user_textures *textures, weft_type type, const void *data,
                               int64_t size) {
  const size_t bytes = weft_type_size(type);
  const CUarray_format format = real_type(type) == WEFT_F32 ? CU_AD_FORMAT_FLOAT : CU_AD_FORMAT_SIGNED_INT32;
  weft_status status = WEFT_OK;
  struct user_texture *made = NULL;
  device_visit visit;
  if ((uintptr_t)data % (size_t)gpu->limits.texture_alignment || size < 1 || size > gpu->limits.max_texels)
    return FAIL(WEFT_ERROR_UNSUPPORTED, "a texture begins at a multiple of %d bytes and has 1 to %d elements",
                gpu->limits.texture_alignment, gpu->limits.max_texels);
  TRY(ALLOCATE(made, 1));
  *made = (struct user_texture){.data = data, .size = size, .next = *textures};
  TRY_OR_DONE(device_enter(gpu, &visit));
  status =
      driver_status(texture_create(device_address(data), (size_t)size * bytes, bytes, format, &made->object),
                    "make a texture");
  device_leave(&visit);
done:
  if (status == WEFT_OK)
    *textures = made;
  else
    free(made);
  return status;
}

/* Not the engine's cache, which may refuse, since a user's kernel has no plain loads to fall back on. */
static weft_status find_texture(backend_hold *hold, user_textures *textures, weft_type type, const void *data,
                                int64_t size, uint64_t *object) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&lock);
  const struct user_texture *found = *textures;
  while (found && (found->data != data || found->size != size)) found = found->next;
  const weft_status status = found ? WEFT_OK : add_texture((device *)hold, textures, type, data, size);
  if (status == WEFT_OK) *object = (found ? found : *textures)->object;
  pthread_mutex_unlock(&lock);
  return status;
}

static void drop_textures(backend_hold *hold, user_textures textures) {
  device_visit visit;
  const bool entered = device_enter((device *)hold, &visit) == WEFT_OK;
  device_wait((device *)hold);
  while (textures) {
    struct user_texture *first = textures;
    textures = first->next;
    if (entered) cu.TexObjectDestroy(first->object);
    free(first);
  }
  if (entered) device_leave(&visit);
}

const user_kernel_backend cuda_user_kernels = {.load = load,
                                               .compile = compile,
                                               .unload = unload,
                                               .find = find,
                                               .launch = launch_kernel,
                                               .texture = find_texture,
                                               .drop_textures = drop_textures};
