#include "driver/lender.h"

#include <pthread.h>
#include <search.h>

#include "base/memory.h"
#include "driver/graph_hold.h"
#include "driver/pointer.h"

enum { ALIGNMENT = 256 };

struct lender {
  counted owners; /* an engine, and the loans */
  weft_allocator calls;
};

typedef struct {
  void *block;
  size_t bytes;
  CUstream stream;
  lender *from;
} loan;

/* Guards the tree, in which an address is a key on any device. It is never held over a call to the program.
 */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *loans;

static int by_address(const void *a, const void *b) {
  const uintptr_t left = (uintptr_t)((const loan *)a)->block, right = (uintptr_t)((const loan *)b)->block;
  return (left > right) - (left < right);
}

static void destroy(counted *owners) {
  lender *self = (lender *)owners;
  if (self->calls.destroy) self->calls.destroy(self->calls.context);
  free(self);
}

weft_status lender_create(const weft_allocator *allocator, lender **made) {
  TRY(ALLOCATE(*made, 1));
  **made = (lender){{1, destroy}, *allocator};
  return WEFT_OK;
}

void lender_release(lender *self) {
  if (self) counted_release(&self->owners);
}

static void repay(loan *ended) {
  const weft_allocator *calls = &ended->from->calls;
  if (ended->block) calls->release(calls->context, ended->block, ended->bytes, ended->stream);
  lender_release(ended->from);
  free(ended);
}

static weft_status record(loan *made, int ordinal) {
  if (!made->block)
    return FAIL(WEFT_ERROR_MEMORY, "out of device memory for %zu bytes, says the engine's allocator",
                made->bytes);
  const pointer_facts memory = pointer_find(made->block);
  if ((uintptr_t)made->block % ALIGNMENT || memory.kind == MEMORY_HOST ||
      (memory.kind == MEMORY_DEVICE && memory.ordinal != ordinal))
    return FAIL(WEFT_ERROR_ARGUMENT,
                "the engine's allocator gave %p, which is not memory of cuda:%d aligned to %d bytes",
                made->block, ordinal, ALIGNMENT);
  pthread_mutex_lock(&lock);
  const bool has_room = tsearch(made, &loans, by_address) != NULL;
  pthread_mutex_unlock(&lock);
  return has_room ? WEFT_OK : FAIL(WEFT_ERROR_MEMORY, "out of host memory for a note of device memory");
}

weft_status lender_lend(lender *self, int ordinal, CUstream stream, size_t bytes, void **block) {
  loan *made = NULL;
  graph_holds_collect();
  TRY(ALLOCATE(made, 1));
  counted_retain(&self->owners);
  *made = (loan){.bytes = bytes ? bytes : 1, .stream = stream, .from = self};
  made->block = self->calls.allocate(self->calls.context, made->bytes, stream);
  const weft_status status = record(made, ordinal);
  if (status == WEFT_OK)
    *block = made->block;
  else
    repay(made);
  return status;
}

/* The allocator may hand the block out at once, for its own stream. One handle stands for every thread's
 * default stream, so it does not tell whether that is the same. */
bool lender_take_back(void *block, const CUstream *user) {
  const loan key = {.block = block};
  pthread_mutex_lock(&lock);
  loan *const *node = (loan *const *)tfind(&key, &loans, by_address);
  loan *found = node ? *node : NULL;
  if (found) tdelete(&key, &loans, by_address);
  pthread_mutex_unlock(&lock);
  if (!found) return false;
  if (user && (*user != found->stream || *user == CU_STREAM_PER_THREAD)) cu.StreamSynchronize(*user);
  repay(found);
  return true;
}
