#include "matrix/bindings.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/forks.h"
#include "base/memory.h"

/* An encoding's list only grows until it goes, so that a multiply can walk it without the lock. When
 * an engine goes, its entry stays behind, vacant, for the next engine. */
typedef struct binding binding;
struct binding {
  weft_engine *_Atomic engine; /* NULL if vacant */
  backend_binding *backend;
  binding *next_of_matrix;
  binding *next_of_engine, **link_of_engine;
  bool leaving; /* some thread is in `unbind` */
};

/* Guards the lists. It is never held over a call to a back end, which may wait for a GPU. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t left = PTHREAD_COND_INITIALIZER;

static void enter(void) {
  forks_defer();
  pthread_mutex_lock(&lock);
}

static void leave(void) {
  pthread_mutex_unlock(&lock);
  forks_allow();
}

static binding *find(const encoding *matrix, const weft_engine *engine) {
  binding *entry = matrix->bindings;
  while (entry && entry->engine != engine) entry = entry->next_of_matrix;
  return entry;
}

static weft_status record(weft_engine *engine, encoding *matrix, backend_binding *bound) {
  binding *entry = find(matrix, NULL);
  if (!entry) {
    TRY(ALLOCATE_ZEROED(entry, 1));
    entry->next_of_matrix = matrix->bindings;
    matrix->bindings = entry;
  }
  entry->backend = bound;
  entry->next_of_engine = engine->bindings;
  entry->link_of_engine = &engine->bindings;
  if (engine->bindings) engine->bindings->link_of_engine = &entry->next_of_engine;
  engine->bindings = entry;
  entry->engine = engine;
  return WEFT_OK;
}

static weft_status make(weft_engine *engine, encoding *matrix, backend_binding **bound) {
  TRY(engine->device.table->bind(engine->backend, matrix->encoded.matrix, bound));
  enter();
  const weft_status status = record(engine, matrix, *bound);
  leave();
  if (status != WEFT_OK) engine->device.table->unbind(*bound);
  return status;
}

weft_status bindings_get(weft_engine *engine, encoding *matrix, backend_binding **bound) {
  const binding *entry = find(matrix, engine);
  if (!entry) return make(engine, matrix, bound);
  *bound = entry->backend;
  return WEFT_OK;
}

/* Vacates the entry, or waits a while for the thread that is doing so. Lets go of the lock meanwhile. */
static void vacate(binding *entry) {
  if (entry->leaving) {
    pthread_cond_wait(&left, &lock);
    return;
  }
  entry->leaving = true;
  pthread_mutex_unlock(&lock);
  entry->engine->device.table->unbind(entry->backend);
  pthread_mutex_lock(&lock);
  *entry->link_of_engine = entry->next_of_engine;
  if (entry->next_of_engine) entry->next_of_engine->link_of_engine = entry->link_of_engine;
  entry->engine = NULL;
  entry->leaving = false;
  pthread_cond_broadcast(&left);
}

void bindings_drop_engine(weft_engine *engine) {
  enter();
  while (engine->bindings) vacate(engine->bindings);
  leave();
}

void bindings_drop_encoding(encoding *matrix) {
  enter();
  while (matrix->bindings) {
    binding *entry = matrix->bindings;
    while (entry->engine) vacate(entry);
    matrix->bindings = entry->next_of_matrix;
    free(entry);
  }
  leave();
}
