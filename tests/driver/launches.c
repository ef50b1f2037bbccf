/* The module cache and the call stack. */
#include <pthread.h>

#include "rig.h"

static kernel load(const char *name) {
  kernel loaded = {0};
  CHECK_OK(kernel_load(&probes_module, name, &loaded));
  return loaded;
}

TEST(arguments_are_packed_with_their_alignment) {
  rig_open();
  const char a = 1;
  const double b = 2;
  const short c = 3;
  const struct { _Alignas(16) unsigned words[4]; } d = {{4, 0, 0, 5}};
  const int e = 6;
  const float f = 7;
  call_stack stack = {0};
  CALL_STACK_PUSH(&stack, a);
  CALL_STACK_PUSH(&stack, b);
  CALL_STACK_PUSH(&stack, c);
  CALL_STACK_PUSH(&stack, d);
  CALL_STACK_PUSH(&stack, e);
  CALL_STACK_PUSH(&stack, rig.out);
  CALL_STACK_PUSH(&stack, f);
  CHECK(stack.size == 68);
  const kernel target = load("mixed_arguments");
  double seen[7] = {0};
  CHECK_OK(call_stack_launch(&stack, &target, &(launch_shape){.blocks = 1, .threads = 32}));
  CHECK_OK(cuda_engine_read(rig.engine, seen, rig.out, sizeof seen));
  for (int i = 0; i < 7; i++) CHECK(seen[i] == i + 1);
  rig_close();
}

TEST(a_stack_may_be_empty_but_not_overfull) {
  rig_open();
  const kernel target = load("no_arguments");
  const launch_shape shape = {.blocks = 1, .threads = 32};
  const char page[CALL_STACK_BYTES] = {0}, more = 0;
  call_stack stack = {0};
  CHECK_OK(call_stack_launch(&stack, &target, &shape));
  CALL_STACK_PUSH(&stack, page);
  CALL_STACK_PUSH(&stack, more);
  CHECK_FAILS(call_stack_launch(&stack, &target, &shape), WEFT_ERROR_UNSUPPORTED, "4097 bytes");
  rig_close();
}

TEST(a_launch_has_three_dimensions) {
  rig_open();
  const probe p = {.out = rig.out};
  const uint32_t total = 2 * 3 * 4 * 5 * 6 * 7;
  CHECK_OK(RUN(rig.engine, &probes_module, "coordinates", p, .blocks = 2, .blocks_y = 3, .blocks_z = 4,
               .threads = 5, .threads_y = 6, .threads_z = 7));
  rig_read();
  for (uint32_t i = 0; i <= total; i++)
    if (!CHECK(rig.seen[i] == i % total)) break;
  rig_close();
}

TEST(bad_launches_are_refused_and_the_engine_goes_on) {
  rig_open();
  const kernel target = load("coordinates");
  const probe p = {.out = rig.out};
  kernel missing;
  CHECK_FAILS(kernel_load(&probes_module, "absent", &missing), WEFT_ERROR_ARGUMENT, "\"absent\"");
  CHECK_FAILS(LAUNCH(&target, p, .blocks = INT64_C(1) << 31, .threads = 1), WEFT_ERROR_UNSUPPORTED, "blocks");
  CHECK_FAILS(LAUNCH(&target, p, .blocks = 1, .threads = 512), WEFT_ERROR_DEVICE, "launch");
  CHECK_OK(LAUNCH(&target, p, .blocks = 0, .threads = 256));
  CHECK_OK(LAUNCH(&target, p, .blocks = 1, .threads = 2));
  rig_read();
  CHECK(rig.seen[1] == 1 && rig.seen[2] == 0);
  rig_close();
}

TEST(shared_memory_goes_up_to_the_device_limit) {
  rig_open();
  const device *gpu = rig.engine->gpu;
  const kernel target = load("reverse_in_shared");
  const size_t most = (size_t)gpu->limits.shared_per_block;
  const probe p = {.out = rig.out, .value = (uint32_t)most / 4};
  int blocks = 0;
  CHECK_FAILS(kernel_allow_shared(gpu, &target, most + 1), WEFT_ERROR_UNSUPPORTED, "shared memory");
  CHECK_OK(kernel_allow_shared(gpu, &target, most));
  CHECK_OK(kernel_allow_shared(gpu, &target, 50000));
  CHECK_OK(kernel_occupancy(&target, 128, most, &blocks));
  CHECK(blocks == 1);
  CHECK_OK(LAUNCH(&target, p, .blocks = 1, .threads = 1024, .shared_bytes = most));
  rig_read();
  for (uint32_t i = 0; i < p.value; i++)
    if (!CHECK(rig.seen[i] == p.value - 1 - i)) break;
  rig_close();
}

TEST(kernels_that_start_early_keep_their_order) {
  rig_open();
  kernel target = load("append_digit");
  const int64_t before = emulated ? emulated->early_launches : 0;
  const int early = target.can_start_early ? 6 : 0;
  if (emulated) CHECK(target.can_start_early);
  for (uint32_t digit = 1; digit <= 8; digit++) {
    const probe p = {.out = rig.out, .value = digit};
    CHECK_OK(LAUNCH(&target, p, .blocks = 1, .threads = 1, .start_early = true));
    if (digit == 6) target.can_start_early = false;
  }
  rig_read();
  CHECK(rig.seen[0] == 12345678);
  if (emulated) CHECK(emulated->early_launches == before + early);
  rig_close();
}

static void *load_in_thread(void *from) {
  device_visit visit;
  kernel loaded = {0};
  if (!CHECK_OK(device_enter(rig.engine->gpu, &visit))) return NULL;
  CHECK_OK(kernel_load(from, "coordinates", &loaded));
  device_leave(&visit);
  return loaded.function;
}

TEST(a_module_is_loaded_once_by_whichever_thread_is_first) {
  rig_open();
  static module fresh;
  fresh.image = probes_module.image;
  const int64_t before = emulated ? emulated->modules_loaded : 0;
  pthread_t threads[4];
  void *functions[4];
  for (int i = 0; i < 4; i++) CHECK(pthread_create(&threads[i], NULL, load_in_thread, &fresh) == 0);
  for (int i = 0; i < 4; i++) CHECK(pthread_join(threads[i], &functions[i]) == 0);
  for (int i = 0; i < 4; i++) CHECK(functions[i] && functions[i] == functions[0]);
  if (emulated) CHECK(emulated->modules_loaded == before + 1);
  rig_close();
}
