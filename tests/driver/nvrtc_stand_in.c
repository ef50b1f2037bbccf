/* Stands in for NVRTC, and like it opens its builtins by name alone. Its header is left out, so that one
 * function can serve for all the calls that need do nothing. */
#include <dlfcn.h>

enum { SUCCESS = 0, BUILTIN_OPERATION_FAILURE = 7 };

int nvrtcVersion(int *major, int *minor) {
  *major = *minor = 99;
  return SUCCESS;
}

int nvrtcCompileProgram(void) {
  return dlopen("libnvrtc-builtins.so.99.99", RTLD_NOW) ? SUCCESS : BUILTIN_OPERATION_FAILURE;
}

const char *nvrtcGetErrorString(void) { return "the builtins were not found"; }

static int do_nothing(void) { return SUCCESS; }

#define DOES_NOTHING(name) int nvrtc##name(void) __attribute__((alias("do_nothing")));
DOES_NOTHING(CreateProgram)
DOES_NOTHING(DestroyProgram)
DOES_NOTHING(GetProgramLogSize)
DOES_NOTHING(GetProgramLog)
DOES_NOTHING(GetCUBINSize)
DOES_NOTHING(GetCUBIN)
DOES_NOTHING(GetPTXSize)
DOES_NOTHING(GetPTX)
DOES_NOTHING(GetNumSupportedArchs)
DOES_NOTHING(GetSupportedArchs)
