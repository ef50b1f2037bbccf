/* Device memory from PyTorch: each block is a tensor of bytes. They are made through PyTorch's stable C
 * interface, which needs no GIL. The library calls with its locks held, and a thread that has the GIL may be
 * waiting for those in order to fork. */
#include "core.h"

#include <stdlib.h>

/* In the order of _torch_memory.py. Those that can fail give 0 if they do not. */
typedef struct {
  int32_t (*byte_type)(void);
  int32_t (*cuda_type)(void);
  int32_t (*enter_stream)(void *stream, int32_t gpu, void **guard);
  int32_t (*leave_stream)(void *guard);
  int32_t (*make)(int64_t axes, const int64_t *sizes, const int64_t *strides, int32_t type,
                  int32_t device_type, int32_t gpu, void **tensor);
  int32_t (*get_data)(void *tensor, void **data);
  int32_t (*drop)(void *tensor);
} torch_calls;

typedef struct loan {
  void *block, *tensor;
  struct loan *next;
} loan;

typedef struct {
  torch_calls torch;
  int32_t gpu;
  lock turn;
  loan *loans; /* the latest first, which is the likeliest to come back */
} lender;

static void *allocate(void *context, size_t bytes, void *stream) {
  lender *self = context;
  const torch_calls *torch = &self->torch;
  const int64_t size = bytes ? (int64_t)bytes : 1, stride = 1;
  void *guard = NULL, *block = NULL;
  loan *made = calloc(1, sizeof *made);
  if (made && !torch->enter_stream(stream, self->gpu, &guard)) {
    if (!torch->make(1, &size, &stride, torch->byte_type(), torch->cuda_type(), self->gpu, &made->tensor) &&
        torch->get_data(made->tensor, &block))
      torch->drop(made->tensor);
    torch->leave_stream(guard);
  }
  if (!block) {
    free(made);
    return NULL;
  }
  made->block = block;
  lock_take(&self->turn);
  made->next = self->loans;
  self->loans = made;
  lock_release(&self->turn);
  return block;
}

static void release(void *context, void *block, size_t Py_UNUSED(bytes), void *Py_UNUSED(stream)) {
  lender *self = context;
  lock_take(&self->turn);
  loan **link = &self->loans;
  while ((*link)->block != block) link = &(*link)->next;
  loan *found = *link;
  *link = found->next;
  lock_release(&self->turn);
  self->torch.drop(found->tensor);
  free(found);
}

static weft_status lend(handle *self, const torch_calls *torch, int gpu) {
  if (!torch) return weft_engine_set_allocator(self->engine, NULL);
  lender *made = calloc(1, sizeof *made);
  if (!made) return WEFT_ERROR_MEMORY;
  made->torch = *torch;
  made->gpu = gpu;
  const weft_allocator allocator = {
      .allocate = allocate, .release = release, .destroy = free, .context = made};
  const weft_status status = weft_engine_set_allocator(self->engine, &allocator);
  if (status != WEFT_OK) free(made);
  return status;
}

static PyObject *core_use_memory(PyObject *Py_UNUSED(module), PyObject *arguments) {
  handle *self = NULL;
  void *torch = NULL;
  int gpu = 0;
  if (!PyArg_ParseTuple(arguments, "O&O&i", to_handle, &self, to_address, &torch, &gpu)) return NULL;
  if (torch == self->memory) Py_RETURN_TRUE;
  visit v = {.held = {self}};
  visit_without_stream(&v);
  const weft_status status = lend(self, torch, gpu);
  if (status == WEFT_OK) self->memory = torch;
  return visit_finish(&v, status);
}

PyMethodDef allocator_calls[] = {{"use_memory", core_use_memory, METH_VARARGS, NULL}, {0}};
