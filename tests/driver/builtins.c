/* An NVRTC in a folder that the loader does not search, which STAND_IN names. */
#include <dlfcn.h>
#include <stdlib.h>

#include "check.h"
#include "driver/compiler.h"

TEST(nvrtc_opened_by_its_path_finds_its_builtins) {
  char *image = NULL;
  CHECK(dlopen(STAND_IN, RTLD_NOW) != NULL);
  CHECK(dlopen("libnvrtc-builtins.so.99.99", RTLD_NOW) == NULL);
  CHECK_OK(compile_for(&(device){.limits.compute_major = 9}, "", NULL, &image));
  free(image);
}

int main(void) { return check_run(NULL); }
