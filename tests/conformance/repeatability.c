/* The same matrix and input give the same bits, however they arrive. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "suite.h"

static sample repeated_sample(void) {
  const int64_t n = suite_size(300, 6000);
  return sample_skewed(n, n, 1);
}

MATRIX_CASE(repeatable_across_calls_and_forms, ANY_BACKEND, 1) {
  const setting plain = {.engine = s->engine, .options = s->options, .type = s->type};
  sample a = repeated_sample();
  trial t = trial_open(s, &a);
  const uint64_t first = trial_run(&plain, &a);
  for (int i = 0; i < 3; i++) CHECK(trial_exercise(&t) == first);
  trial_close(&t);
  sample_free(&a);
}

MATRIX_CASE(texture_and_plain_gathers_agree, CUDA_BACKENDS, 1) {
  setting textured = on_device(s), plain = textured;
  textured.options.gather = WEFT_GATHER_TEXTURE;
  textured.shift = 3;
  plain.options.gather = WEFT_GATHER_PLAIN;
  sample a = repeated_sample();
  trial t = trial_open(&textured, &a), p = trial_open(&plain, &a);
  CHECK(p.facts.gather == WEFT_GATHER_PLAIN);
  CHECK(t.facts.gather == WEFT_GATHER_TEXTURE || t.facts.layout != WEFT_LAYOUT_SEGMENTS);
  const int64_t fetches = suite_counts().texture_fetches;
  const uint64_t by_plain_loads = trial_exercise(&p);
  CHECK(suite_counts().texture_fetches == fetches);
  CHECK(trial_exercise(&t) == by_plain_loads);
  if (suite.gpu == EMULATED_GPU)
    CHECK((suite_counts().texture_fetches > fetches) == (t.facts.gather == WEFT_GATHER_TEXTURE));
  trial_close(&t);
  trial_close(&p);
  sample_free(&a);
}

static uint64_t digest;

static void add_to_digest(const setting *s) {
  sample a = repeated_sample();
  digest = 31 * digest + trial_run(s, &a);
  sample_free(&a);
}

uint64_t suite_digest(void) {
  digest = 0;
  suite_for_each(1, add_to_digest);
  return digest;
}

/* Runs this program again with --digest. */
static uint64_t digest_of_another_process(const char *layout) {
  char command[128], line[512];
  (void)snprintf(command, sizeof command, "OMP_NUM_THREADS=3 /proc/%d/exe %s --digest %s%s", (int)getpid(),
                 suite.backend, layout ? "--layout " : "", layout ? layout : "");
  FILE *other = popen(command, "r"); // NOLINT(cert-env33-c): every word of the command is the suite's own
  if (!CHECK(other != NULL)) return 0;
  uint64_t theirs = 0;
  while (fgets(line, sizeof line, other))
    if (strncmp(line, "digest: ", strlen("digest: ")) == 0) theirs = strtoull(strchr(line, ' '), NULL, 16);
  CHECK(pclose(other) == 0);
  return theirs;
}

TEST(repeatable_across_processes) {
  if (suite.gentle) SKIP("a gentle run starts no other process");
  const bool one_layout = __builtin_popcount(suite.layouts) == 1;
  const weft_layout first = (weft_layout)__builtin_ctz(suite.layouts);
  CHECK(digest_of_another_process(one_layout ? weft_layout_name(first) : NULL) == suite_digest());
}
