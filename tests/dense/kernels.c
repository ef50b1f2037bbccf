/* The user's own kernels. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "arrays.h"
#include "base/memory.h"
#include "modules/users.h"

static const weft_launch ONE_BLOCK = {.grid = {1}, .block = {100}};

/* Loads these bytes by way of a file. */
static weft_status load_bytes(const void *bytes, size_t size, weft_module **loaded) {
  char path[] = "/tmp/weft-module-XXXXXX";
  const int file = mkstemp(path);
  CHECK(write(file, bytes, size) == (ssize_t)size);
  close(file);
  const weft_status status = weft_module_load(engine, path, loaded);
  unlink(path);
  return status;
}

static size_t fatbin_bytes(void) { return 16 + ((const uint64_t *)users_module.image)[1]; }

/* The module is destroyed at once: its kernel keeps it. */
static weft_kernel *find(const char *name) {
  weft_module *loaded = NULL;
  weft_kernel *found = NULL;
  CHECK_OK(load_bytes(users_module.image, fatbin_bytes(), &loaded));
  CHECK_OK(weft_kernel_find(loaded, name, &found));
  weft_module_destroy(loaded);
  return found;
}

/* y += -(2 x + 3): pushes all but y. C aligns `line` to 8 bytes, and CUDA to 16. */
static void push_affine(weft_kernel *k, const weft_vector *x, const double *host_x) {
  const signed char sign = -1;
  const double line[2] = {2, 3};
  const short n = 150;
  WEFT_KERNEL_PUSH(k, sign);
  weft_kernel_push_scalar(k, line, sizeof line, cu.version >= 12040 ? 8 : 16);
  x ? weft_kernel_push_vector(k, x) : weft_kernel_push_host_input(k, host_x, n * sizeof *host_x);
  WEFT_KERNEL_PUSH(k, n);
}

TEST(a_kernel_takes_scalars_and_vectors) {
  NEEDS_CUDA();
  weft_kernel *k = find("affine");
  array x = array_new(WEFT_F64, 150), y = array_new(WEFT_F64, 150);
  for (int i = 0; i < 150; i++) y.expected[i] -= 2 * x.expected[i] + 3;
  push_affine(k, x.vector, NULL);
  array_finish(&x); /* the pushed argument keeps it */
  weft_kernel_push_vector(k, y.vector);
  CHECK_OK(weft_kernel_launch(engine, k, &(weft_launch){.grid = {2}, .block = {100}}));
  weft_kernel_destroy(k);
  array_finish(&y);
}

TEST(a_host_array_is_copied_in_and_back) {
  NEEDS_CUDA();
  static const double x[150] = {1, 2};
  double y[150] = {10, 20, [149] = 5};
  weft_kernel *k = find("affine");
  push_affine(k, NULL, x);
  weft_kernel_push_host(k, y, sizeof y);
  CHECK_OK(weft_kernel_launch(engine, k, &ONE_BLOCK));
  CHECK(y[0] == 5 && y[1] == 13 && y[99] == -3 && y[149] == 5);
  weft_kernel_destroy(k);
}

TEST(a_vector_is_a_texture) {
  NEEDS_CUDA();
  weft_kernel *k = find("from_textures");
  array floats = array_new(WEFT_F32, 100), doubles = array_new(WEFT_F64, 100), out = array_new(WEFT_F64, 100);
  weft_vector *unaligned = NULL;
  for (int round = 0; round < 2; round++) {
    weft_kernel_push_texture(k, floats.vector);
    weft_kernel_push_texture(k, doubles.vector);
    weft_kernel_push_vector(k, out.vector);
    CHECK_OK(weft_kernel_launch(engine, k, &ONE_BLOCK));
  }
  for (int i = 0; i < 100; i++) out.expected[i] = floats.expected[i] * doubles.expected[i];
  CHECK_OK(weft_vector_view(floats.vector, 1, 99, &unaligned));
  CHECK_FAILS(weft_kernel_push_texture(k, unaligned), WEFT_ERROR_UNSUPPORTED, "multiple of");
  weft_vector_destroy(unaligned);
  weft_kernel_destroy(k);
  array_finish(&floats);
  array_finish(&doubles);
  array_finish(&out);
}

TEST(a_launch_has_three_dimensions_and_shared_memory) {
  NEEDS_CUDA();
  weft_kernel *k = find("through_shared");
  const int words = 15000;
  int out[3] = {0};
  WEFT_KERNEL_PUSH(k, words);
  weft_kernel_push_host(k, out, sizeof out);
  CHECK_OK(weft_kernel_launch(
      engine, k, &(weft_launch){.grid = {1, 1, 3}, .block = {1, 2}, .shared_bytes = 4 * (size_t)words}));
  CHECK(out[0] == words && out[2] == words);
  weft_kernel_destroy(k);
}

static weft_status launch_affine(weft_kernel *k, const array *y, weft_launch launch) {
  push_affine(k, y->vector, NULL);
  weft_kernel_push_vector(k, y->vector);
  return weft_kernel_launch(engine, k, &launch);
}

TEST(wrong_arguments_are_errors_before_the_launch) {
  NEEDS_CUDA();
  if (cu.version < 12040) SKIP("this driver cannot tell a kernel's parameters");
  weft_kernel *k = find("affine");
  array y = array_new(WEFT_F64, 150);
  const weft_status wrong = WEFT_ERROR_ARGUMENT;
  const int narrow = 0;
  push_affine(k, y.vector, NULL);
  CHECK_FAILS(weft_kernel_launch(engine, k, &ONE_BLOCK), wrong,
              "affine: it takes 5 arguments, and was given 4");
  push_affine(k, y.vector, NULL);
  WEFT_KERNEL_PUSH(k, narrow);
  CHECK_FAILS(weft_kernel_launch(engine, k, &ONE_BLOCK), wrong,
              "argument 4 has 4 bytes, and its parameter 8");
  weft_kernel_push_vector(k, NULL);
  CHECK_FAILS(launch_affine(k, &y, ONE_BLOCK), wrong, "argument 0: the vector is NULL");
  for (int i = 0; i < 300; i++) weft_kernel_push_vector(k, y.vector);
  CHECK_FAILS(weft_kernel_launch(engine, k, &ONE_BLOCK), WEFT_ERROR_UNSUPPORTED, "256 arguments");
  CHECK_FAILS(launch_affine(k, &y, (weft_launch){.grid = {1}, .block = {257}}), wrong, "1 to 256 threads");
  CHECK_FAILS(launch_affine(k, &y, (weft_launch){.grid = {1, 70000}, .block = {1}}), wrong, "no grid");
  CHECK_FAILS(launch_affine(k, &y, (weft_launch){.grid = {1}, .block = {1}, .shared_bytes = 1 << 20}),
              WEFT_ERROR_UNSUPPORTED, "shared memory");
  CHECK_OK(launch_affine(k, &y, (weft_launch){.block = {1}}));
  weft_kernel_destroy(k);
  array_finish(&y);
}

TEST(bad_modules_are_refused) {
  static const char prose[] = "This file holds a sentence that is long enough, but no code for any device.";
  weft_module *loaded = NULL;
  weft_kernel *found = NULL;
  if (gpu == NO_GPU) {
    CHECK_FAILS(weft_module_compile(engine, "", NULL, &loaded), WEFT_ERROR_UNSUPPORTED, "CUDA engine");
    return;
  }
  CHECK_FAILS(weft_module_load(engine, "/absent.cubin", &loaded), WEFT_ERROR_IO,
              "/absent.cubin: No such file");
  CHECK_FAILS(weft_module_load(engine, "/", &loaded), WEFT_ERROR_IO, "directory");
  CHECK_FAILS(load_bytes("", 0, &loaded), WEFT_ERROR_FORMAT, "not a whole");
  CHECK_FAILS(load_bytes(users_module.image, fatbin_bytes() - 1, &loaded), WEFT_ERROR_FORMAT, "not a whole");
  CHECK_FAILS(load_bytes(prose, strlen(prose), &loaded), WEFT_ERROR_FORMAT, "weft-module-");
  CHECK_OK(load_bytes(users_module.image, fatbin_bytes(), &loaded));
  CHECK_FAILS(weft_kernel_find(loaded, "absent", &found), WEFT_ERROR_ARGUMENT, "\"absent\"");
  weft_module_destroy(loaded);
}

TEST(a_module_that_cannot_be_made_leaves_nothing) {
  NEEDS_CUDA();
  weft_status status = WEFT_ERROR_MEMORY;
  for (long nth = 1; status == WEFT_ERROR_MEMORY; nth++) {
    weft_module *loaded = NULL;
    weft_kernel *found = NULL;
    memory_fail_at(nth);
    status = load_bytes(users_module.image, fatbin_bytes(), &loaded);
    if (status == WEFT_OK) status = weft_kernel_find(loaded, "affine", &found);
    CHECK(status == (memory_fail_at(0) ? WEFT_OK : WEFT_ERROR_MEMORY));
    weft_kernel_destroy(found);
    weft_module_destroy(loaded);
  }
}

TEST(the_compilers_log_is_the_error) {
  NEEDS_CUDA();
  weft_module *loaded = NULL;
  const weft_status status =
      weft_module_compile(engine, "__global__ void f() {\n misspelt = 1; }", NULL, &loaded);
  if (status == WEFT_ERROR_UNAVAILABLE && strstr(weft_last_error(), "needs NVRTC"))
    SKIP("NVRTC is not installed");
  CHECK_FAILS(status, WEFT_ERROR_FORMAT, "source(2): error: identifier \"misspelt\"");
  CHECK_FAILS(weft_module_compile(engine, "", (const char *[]){"--no-such", NULL}, &loaded),
              WEFT_ERROR_ARGUMENT, "--no-such");
}

/* Runs a kernel `answer(int *)`, and destroys the module. */
static int answer_of(weft_module *loaded) {
  weft_kernel *k = NULL;
  int answer = 0;
  CHECK_OK(weft_kernel_find(loaded, "answer", &k));
  weft_kernel_push_host(k, &answer, sizeof answer);
  CHECK_OK(weft_kernel_launch(engine, k, &(weft_launch){.grid = {1}, .block = {1}}));
  weft_kernel_destroy(k);
  weft_module_destroy(loaded);
  return answer;
}

TEST(source_and_ptx_are_compiled) {
  if (gpu != REAL_GPU) SKIP("only a real GPU runs code that the build has not seen");
  static const char ptx[] = ".version 7.0\n.target sm_75\n.address_size 64\n"
                            ".visible .entry answer(.param .u64 out) {\n"
                            "  .reg .u64 %address;\n"
                            "  ld.param.u64 %address, [out];\n"
                            "  st.u32 [%address], 43;\n"
                            "  ret;\n}\n";
  weft_module *loaded = NULL;
  CHECK_OK(weft_module_compile(engine, "extern \"C\" __global__ void answer(int *out) { *out = VALUE; }",
                               (const char *[]){"-DVALUE=42", NULL}, &loaded));
  CHECK(answer_of(loaded) == 42);
  CHECK_OK(load_bytes(ptx, strlen(ptx), &loaded));
  CHECK(answer_of(loaded) == 43);
  CHECK_FAILS(load_bytes(ptx, strlen(ptx) - 10, &loaded), WEFT_ERROR_FORMAT, "weft-module-");
}
