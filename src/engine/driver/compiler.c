#include "driver/compiler.h"

#include <dlfcn.h>
#include <limits.h>
#include <nvrtc.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "base/library.h"
#include "base/memory.h"

#define COMPILER_CALLS(X)                                                                                    \
  X(Version)                                                                                                 \
  X(CreateProgram)                                                                                           \
  X(DestroyProgram)                                                                                          \
  X(CompileProgram)                                                                                          \
  X(GetErrorString)                                                                                          \
  X(GetProgramLogSize)                                                                                       \
  X(GetProgramLog)                                                                                           \
  X(GetCUBINSize)                                                                                            \
  X(GetCUBIN)                                                                                                \
  X(GetPTXSize)                                                                                              \
  X(GetPTX)                                                                                                  \
  X(GetNumSupportedArchs)                                                                                    \
  X(GetSupportedArchs)

#define DECLARE(name) __typeof__(nvrtc##name) *(name);
static struct { COMPILER_CALLS(DECLARE) } nvrtc;

#define NAME(name) {"nvrtc" #name, &nvrtc.name},
static const library_symbol symbols[] = {COMPILER_CALLS(NAME)};

static optional_library library = {.title = "NVRTC",
                                   .files = {TOOLKIT_LIBRARY("libnvrtc")},
                                   .symbols = symbols,
                                   .symbol_count = sizeof symbols / sizeof *symbols};

static weft_status checked(nvrtcResult result) {
  if (result == NVRTC_SUCCESS) return WEFT_OK;
  return FAIL(result == NVRTC_ERROR_OUT_OF_MEMORY ? WEFT_ERROR_MEMORY : WEFT_ERROR_UNAVAILABLE,
              "NVRTC failed: %s", nvrtc.GetErrorString(result));
}

/* NVRTC opens its builtins by name alone, which fails where the loader does not search its folder. It finds
 * them if they are loaded already. If they are not beside it, NVRTC's own search stands. */
static void open_builtins(void) {
  Dl_info found;
  char path[PATH_MAX];
  int major = 0, minor = 0;
  if (nvrtc.Version(&major, &minor) != NVRTC_SUCCESS || !dladdr((void *)nvrtc.Version, &found)) return;
  const char *slash = strrchr(found.dli_fname, '/');
  (void)snprintf(path, sizeof path, "%.*slibnvrtc-builtins.so.%d.%d",
                 slash ? (int)(slash + 1 - found.dli_fname) : 0, found.dli_fname, major, minor);
  (void)dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

/* The newest architecture that NVRTC knows and that is not past `wanted`. */
static weft_status choose_architecture(int wanted, int *chosen) {
  int count = 0, *known = NULL;
  TRY(checked(nvrtc.GetNumSupportedArchs(&count)));
  TRY(ALLOCATE_ZEROED(known, count));
  const weft_status status = checked(nvrtc.GetSupportedArchs(known));
  *chosen = 0;
  for (int i = 0; i < count; i++)
    if (known[i] <= wanted && known[i] > *chosen) *chosen = known[i];
  free(known);
  return status;
}

static weft_status fetch(nvrtcProgram program, __typeof__(nvrtcGetPTXSize) *measure,
                         __typeof__(nvrtcGetPTX) *get, char **text) {
  size_t bytes = 0;
  TRY(checked(measure(program, &bytes)));
  TRY(ALLOCATE_ZEROED(*text, bytes + 1));
  return checked(get(program, *text));
}

static weft_status fail_with_log(nvrtcProgram program, nvrtcResult result) {
  char *log = NULL;
  weft_status status = fetch(program, nvrtc.GetProgramLogSize, nvrtc.GetProgramLog, &log);
  if (status == WEFT_OK && result == NVRTC_ERROR_COMPILATION)
    status = FAIL(WEFT_ERROR_FORMAT, "%s", log);
  else if (status == WEFT_OK)
    status = FAIL(result == NVRTC_ERROR_INVALID_OPTION ? WEFT_ERROR_ARGUMENT : WEFT_ERROR_UNAVAILABLE,
                  "%s: %s", nvrtc.GetErrorString(result), log);
  free(log);
  return status;
}

/* Machine code needs no help from the driver, which may be older than NVRTC. PTX serves a GPU newer than it.
 */
weft_status compile_for(const device *gpu, const char *source, const char *const *options, char **image) {
  static pthread_once_t builtins_opened = PTHREAD_ONCE_INIT;
  const int wanted = 10 * gpu->limits.compute_major + gpu->limits.compute_minor;
  weft_status status = WEFT_OK;
  nvrtcProgram program = NULL;
  const char **all = NULL;
  char target[32];
  int count = 0, chosen = 0;
  TRY(library_open(&library));
  pthread_once(&builtins_opened, open_builtins);
  TRY(choose_architecture(wanted, &chosen));
  snprintf(target, sizeof target, "-arch=%s_%d", chosen == wanted ? "sm" : "compute", chosen);
  while (options && options[count]) count++;
  TRY(ALLOCATE(all, count + 1));
  for (int i = 0; i <= count; i++) all[i] = i ? options[i - 1] : target;

  TRY_OR_DONE(checked(nvrtc.CreateProgram(&program, source, "source", 0, NULL, NULL)));
  const nvrtcResult result = nvrtc.CompileProgram(program, count + 1, all);
  if (result != NVRTC_SUCCESS)
    status = fail_with_log(program, result);
  else if (chosen == wanted)
    status = fetch(program, nvrtc.GetCUBINSize, nvrtc.GetCUBIN, image);
  else
    status = fetch(program, nvrtc.GetPTXSize, nvrtc.GetPTX, image);
done:
  if (program) nvrtc.DestroyProgram(&program);
  free(all);
  return status;
}
