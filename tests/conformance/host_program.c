/* Choosing a device, and being a good guest in the program. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "suite.h"

static weft_engine_facts facts_of_engine_on(const char *device) {
  weft_engine *engine = NULL;
  weft_engine_facts facts = {0};
  if (CHECK_OK(weft_engine_create(device, &engine))) CHECK_OK(weft_engine_get_facts(engine, &facts));
  weft_engine_destroy(engine);
  return facts;
}

static void check_no_engine_on(const char *device, weft_status status, const char *words) {
  weft_engine *engine = (weft_engine *)&engine;
  CHECK_FAILS(weft_engine_create(device, &engine), status, words);
  CHECK(engine == NULL && strlen(weft_last_error()) > 20);
}

CASE(cuda_without_a_gpu_says_why_and_auto_falls_back, CPU_BACKEND) {
  char why[200];
  check_no_engine_on("cuda:0", WEFT_ERROR_UNAVAILABLE, "");
  check_no_engine_on("cuda", WEFT_ERROR_UNAVAILABLE, "");
  (void)snprintf(why, sizeof why, "%s", weft_last_error());
  const weft_engine_facts facts = facts_of_engine_on("auto");
  CHECK(facts.device.kind == WEFT_DEVICE_CPU && strstr(facts.reason, why));
  CHECK(facts_of_engine_on(NULL).device.kind == WEFT_DEVICE_CPU);
}

CASE(auto_chooses_the_gpu, CUDA_BACKENDS) {
  const weft_engine_facts facts = facts_of_engine_on("auto");
  CHECK(strcmp(facts.device.id, "cuda:0") == 0 && facts.reason[0]);
  CHECK(facts.device.compute_major >= 7 && facts.device.driver_version >= 12000);
  CHECK(facts_of_engine_on("cuda").device.kind == WEFT_DEVICE_CUDA);
  check_no_engine_on("cuda:4294967296", WEFT_ERROR_UNAVAILABLE, "cuda:4294967296");
}

CASE(unknown_devices_are_refused, ANY_BACKEND) {
  static const char *const names[] = {"", "gpu", "CPU", "cuda:", "cuda:-1", "cuda:0x", "cuda: 0", "cuda0"};
  for (size_t i = 0; i < COUNT(names); i++) check_no_engine_on(names[i], WEFT_ERROR_ARGUMENT, names[i]);
}

CASE(every_listed_device_has_facts, ANY_BACKEND) {
  int count = 0;
  weft_device_facts facts;
  CHECK_OK(weft_device_count(&count));
  CHECK(suite.gpu == NO_GPU ? count == 1 : count >= 2);
  for (int index = 0; index < count && CHECK_OK(weft_device_get_facts(index, &facts)); index++) {
    CHECK(facts.kind == (index ? WEFT_DEVICE_CUDA : WEFT_DEVICE_CPU));
    CHECK(facts.name[0] && facts.memory_bytes > 0 && facts.multiprocessors > 0);
    if (index < 2) CHECK(strcmp(facts_of_engine_on(facts.id).device.name, facts.name) == 0);
  }
  CHECK_FAILS(weft_device_get_facts(count, &facts), WEFT_ERROR_ARGUMENT, "no device");
  CHECK_FAILS(weft_device_get_facts(-1, &facts), WEFT_ERROR_ARGUMENT, "no device -1");
}

CASE(a_cpu_engine_touches_no_gpu, ANY_BACKEND) {
  if (suite.gentle) SKIP("compute-sanitizer loads the driver itself");
  CHECK(suite.driver_untouched);
}

static void succeed_and_fail(void) {
  const setting s = suite_setting();
  const weft_csr bad = {.rows = 1, .cols = 1, .nnz = 1, (int32_t[]){0, 1}, (int32_t[]){7}, (double[]){1}};
  weft_matrix *matrix = NULL;
  sample a = suite_sample();
  trial_run(&s, &a);
  facts_of_engine_on("auto");
  check_no_engine_on("cuda:99", WEFT_ERROR_UNAVAILABLE, "");
  CHECK_FAILS(weft_matrix_from_csr(s.engine, &bad, NULL, &matrix), WEFT_ERROR_ARGUMENT, "columns[0]");
  sample_free(&a);
}

CASE(the_library_prints_nothing, ANY_BACKEND) {
  FILE *heard = tmpfile();
  if (!CHECK(heard != NULL)) return;
  (void)fflush(NULL);
  const int out = dup(STDOUT_FILENO), err = dup(STDERR_FILENO);
  dup2(fileno(heard), STDOUT_FILENO);
  dup2(fileno(heard), STDERR_FILENO);
  succeed_and_fail();
  (void)fflush(NULL);
  dup2(out, STDOUT_FILENO);
  dup2(err, STDERR_FILENO);
  close(out);
  close(err);

  char line[512];
  rewind(heard);
  CHECK_THAT(!fgets(line, sizeof line, heard), "printed: %s", line);
  (void)fclose(heard);
}
