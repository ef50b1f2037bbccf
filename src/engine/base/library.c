#include "base/library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* A fork cannot wait for the lock, since a library that is loading may wait for the fork. The child starts
 * that library's opening again. */
static void in_child(void) { lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER; }

__attribute__((constructor)) static void watch_for_forks(void) { pthread_atfork(NULL, NULL, in_child); }

static weft_status find_symbols(const optional_library *library, void *handle) {
  for (size_t i = 0; i < library->symbol_count; i++) {
    const void *address = dlsym(handle, library->symbols[i].name);
    if (!address)
      return FAIL(WEFT_ERROR_UNAVAILABLE, "this call needs %s, and the one installed has no %s",
                  library->title, library->symbols[i].name);
    memcpy(library->symbols[i].pointer, &address, sizeof address);
  }
  return WEFT_OK;
}

static weft_status open_first(const optional_library *library) {
  for (size_t i = 0; library->files[i]; i++) {
    void *handle = dlopen(library->files[i], RTLD_NOW | RTLD_LOCAL);
    if (handle) return find_symbols(library, handle);
    if (i == 0) error_set("this call needs %s, which cannot be opened (%s)", library->title, dlerror());
  }
  return WEFT_ERROR_UNAVAILABLE;
}

weft_status library_open(optional_library *library) {
  if (library->open) return WEFT_OK;
  pthread_mutex_lock(&lock);
  const weft_status status = library->open ? WEFT_OK : open_first(library);
  library->open = status == WEFT_OK;
  pthread_mutex_unlock(&lock);
  return status;
}
