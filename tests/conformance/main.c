/* The contract of a multiply, tested on one back end. */
#include <dlfcn.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "suite.h"

static int usage(void) {
  (void)fputs("usage: conformance cpu|emulator|gpu [--layout NAME] [--gentle] [--digest] [FILTER]\n"
              "  --layout  only this layout; cases that do not depend on one go with \"auto\"\n"
              "  --gentle  for compute-sanitizer: small sizes, no driver call that fails, no timing\n"
              "  --digest  print a digest of some results, for another process to compare\n"
              "  FILTER    only the cases whose names contain this\n",
              stderr);
  return 2;
}

static bool has_layout(weft_layout layout) {
  const weft_matrix_options options = {.layout = layout};
  weft_matrix *matrix = NULL;
  const weft_status status = weft_matrix_from_csr(suite.engine, &(weft_csr){0}, &options, &matrix);
  weft_matrix_destroy(matrix);
  return status != WEFT_ERROR_UNSUPPORTED;
}

static void choose_layouts(const char *wanted) {
  printf("layouts:");
  for (weft_layout layout = WEFT_LAYOUT_AUTO; weft_layout_name(layout); layout++) {
    if ((wanted && strcmp(wanted, weft_layout_name(layout)) != 0) || !has_layout(layout)) continue;
    suite.layouts |= UINT32_C(1) << layout;
    printf(" %s", weft_layout_name(layout));
  }
  printf("\n");
}

static bool cpu_engine_leaves_the_driver_alone(void) {
  setting s = {.type = WEFT_F64};
  sample a = sample_stencil(3, 3, 3, 1);
  if (CHECK_OK(weft_engine_create("cpu", &s.engine))) trial_run(&s, &a);
  weft_engine_destroy(s.engine);
  sample_free(&a);
  return s.engine && !dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
}

/* Returns 0 once the suite's engine is on the back end that was asked for, or else the exit status. */
static int open_backend(void) {
  static const char *const backends[] = {[NO_GPU] = "cpu", [EMULATED_GPU] = "emulator", [REAL_GPU] = "gpu"};
  const bool cpu = strcmp(suite.backend, "cpu") == 0, gpu = strcmp(suite.backend, "gpu") == 0;
  if (!cpu && !gpu && strcmp(suite.backend, "emulator") != 0) return usage();
  if (cpu) setenv("CUDA_VISIBLE_DEVICES", "", 1); /* so that "cuda" has no usable GPU on any machine */
  suite.driver_untouched = cpu_engine_leaves_the_driver_alone();
  suite.gpu = cpu ? NO_GPU : gpu_open();
  suite.device = cpu ? "cpu" : "cuda:0";
  if (gpu && suite.gpu == NO_GPU) {
    printf("skipped: there is no GPU, or this build has no CUDA back end\n");
    return CHECK_EXIT_SKIPPED;
  }

  weft_engine_facts facts;
  if (!CHECK_THAT(strcmp(suite.backend, backends[suite.gpu]) == 0, "asked for the %s, but found the %s",
                  suite.backend, backends[suite.gpu]) ||
      !CHECK_OK(weft_engine_create(suite.device, &suite.engine)) ||
      !CHECK_OK(weft_engine_get_facts(suite.engine, &facts)) ||
      !CHECK(facts.device.kind == (cpu ? WEFT_DEVICE_CPU : WEFT_DEVICE_CUDA)))
    return EXIT_FAILURE;
  printf("back end: %s (%s, %s)\n", suite.backend, facts.device.id, facts.device.name);
  return 0;
}

static int run(const char *layout, const char *filter, bool digest) {
  choose_layouts(layout);
  if (!CHECK_THAT(suite.layouts != 0, "the %s has no layout %s", suite.backend, layout)) return EXIT_FAILURE;
  if (!digest) return suite_run(filter);
  printf("digest: %" PRIx64 "\n", suite_digest());
  return EXIT_SUCCESS;
}

int main(int argc, char **argv) {
  static const struct option options[] = {{"layout", required_argument, NULL, 'l'},
                                          {"gentle", no_argument, NULL, 'g'},
                                          {"digest", no_argument, NULL, 'd'},
                                          {0}};
  const char *layout = NULL;
  bool digest = false;
  for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
    switch (option) {
    case 'l': layout = optarg; break;
    case 'g': suite.gentle = true; break;
    case 'd': digest = true; break;
    default: return usage();
    }
  }
  if (optind == argc || argc - optind > 2) return usage();
  suite.backend = argv[optind];
  (void)setvbuf(stdout, NULL, _IOLBF, 0);

  int status = open_backend();
  if (status == 0) status = run(layout, argv[optind + 1], digest);
  weft_engine_destroy(suite.engine);
  return status;
}
