#include "cuda/capture.h"

#include <pthread.h>
#include <time.h>

#include "base/memory.h"

struct graph_scratch {
  scratch memory;
  struct graph_scratch *next;
};

/* Guards the engines' lists. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* The engine is the first thing kept and the last released: it has the list, and holds the device. */
static void destroy(counted *owners) {
  capture *self = (capture *)owners;
  device_visit visit;
  pthread_mutex_lock(&lock);
  if (self->link) *self->link = self->next;
  if (self->next) self->next->link = self->link;
  pthread_mutex_unlock(&lock);
  if (self->last_call && device_enter(self->gpu, &visit) == WEFT_OK) {
    cu.EventDestroy(self->last_call);
    device_leave(&visit);
  }
  while (self->scratches) {
    struct graph_scratch *first = self->scratches;
    self->scratches = first->next;
    scratch_free(self->gpu, &first->memory);
    free(first);
  }
  while (self->kept_count) counted_release(self->kept[--self->kept_count]);
  free(self->kept);
  free(self);
}

static weft_status add(capture **list, counted *engine, const device *gpu, cuuint64_t id, CUgraph graph,
                       capture **added) {
  weft_status status = WEFT_OK;
  capture *self = NULL;
  graph_holds_collect();
  TRY(ALLOCATE(self, 1));
  *self = (capture){.owners = {1, destroy}, .hold.object = &self->owners, .gpu = gpu, .id = id};
  TRY_OR_DONE(capture_keep(self, engine));
  TRY_OR_DONE(CU(EventCreate, &self->last_call, CU_EVENT_DISABLE_TIMING));
  counted_retain(&self->owners);
  TRY_OR_DONE(graph_hold_give(&self->hold, graph));

  pthread_mutex_lock(&lock);
  self->next = *list;
  self->link = list;
  if (*list) (*list)->link = &self->next;
  *added = *list = self;
  pthread_mutex_unlock(&lock);
done:
  counted_release(&self->owners);
  return status;
}

weft_status capture_find(capture **list, counted *engine, const device *gpu, cuuint64_t id, CUgraph graph,
                         capture **found) {
  pthread_mutex_lock(&lock);
  for (*found = *list; *found && (*found)->id != id;) *found = (*found)->next;
  pthread_mutex_unlock(&lock);
  return *found ? WEFT_OK : add(list, engine, gpu, id, graph, found);
}

weft_status capture_keep(capture *self, counted *object) {
  for (int i = self->kept_count - 1; i >= 0; i--)
    if (self->kept[i] == object) return WEFT_OK;
  counted **longer = memory_resize(self->kept, (size_t)self->kept_count + 1, sizeof(counted *));
  if (!longer) return WEFT_ERROR_MEMORY;
  self->kept = longer;
  self->kept[self->kept_count++] = object;
  counted_retain(object);
  return WEFT_OK;
}

weft_status capture_scratch(capture *self, scratch_size need, scratch *usable) {
  struct graph_scratch *added = NULL;
  *usable = self->scratches ? self->scratches->memory : (scratch){0};
  if (scratch_holds(usable, need)) return WEFT_OK;
  TRY(ALLOCATE_ZEROED(added, 1));
  added->next = self->scratches;
  self->scratches = added;
  TRY(scratch_allocate(self->gpu, scratch_covering(usable, need), &added->memory));
  *usable = added->memory;
  return WEFT_OK;
}

bool is_in_a_graph(const counted *object) {
  enum { PATIENCE_MILLISECONDS = 200 };
  graph_holds_collect();
  for (int waited = 0; object->references > 1 && waited < PATIENCE_MILLISECONDS; waited++) {
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    graph_holds_collect();
  }
  return object->references > 1;
}
