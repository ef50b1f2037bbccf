#include "suite.h"

#include <stdlib.h>

enum { MAX_CASES = 128 };

typedef struct {
  const char *name;
  void (*run)(void);
  void (*run_with)(const setting *);
  applies to;
  int forms;
} suite_case;

suite_state suite;

static suite_case cases[MAX_CASES];
static int case_count;

void suite_add(const char *name, void (*run)(void), void (*run_with)(const setting *), applies to,
               int forms) {
  if (case_count == MAX_CASES) abort();
  cases[case_count++] = (suite_case){name, run, run_with, to, forms};
}

static setting setting_for(weft_layout layout, weft_type type, int form) {
  const bool cuda = suite.gpu != NO_GPU;
  return (setting){.engine = suite.engine,
                   .options = {.layout = layout},
                   .type = type,
                   .offset_type = form & 1 ? WEFT_I64 : WEFT_I32,
                   .column_type = form & 2 ? WEFT_I64 : WEFT_I32,
                   .index_base = form & 4 ? 1 : 0,
                   .arrays = cuda && form & 8 ? DEVICE : HOST,
                   .vectors = cuda && form & 16 ? DEVICE : HOST};
}

static void run_with_context(void (*run)(const setting *s), const setting *s) {
  check_context("layout %s, %s, %s offsets, %s columns, base %d, %s arrays, %s vectors",
                weft_layout_name(s->options.layout), weft_type_name(s->type), weft_type_name(s->offset_type),
                weft_type_name(s->column_type), s->index_base, s->arrays == HOST ? "host" : "device",
                s->vectors == HOST ? "host" : "device");
  run(s);
}

void suite_for_each(int forms, void (*run)(const setting *s)) {
  const int stride = 13; /* odd, so it reaches every form; and each few steps flip every bit */
  for (int layout = 0; weft_layout_name((weft_layout)layout); layout++) {
    if (!(suite.layouts >> layout & 1)) continue;
    int step = layout;
    for (int type = WEFT_F32; type <= WEFT_CF64; type++)
      for (int i = 0; i < forms; i++) {
        const setting s = setting_for((weft_layout)layout, (weft_type)type, ++step * stride % FORMS);
        run_with_context(run, &s);
      }
  }
}

static void run_current_case(void) {
  const suite_case *c = cases;
  while (c->name != check_current()) c++;
  suite_for_each(c->forms, c->run_with);
}

int suite_run(const char *filter) {
  for (const suite_case *c = cases; c < cases + case_count; c++) {
    if (c->to == (suite.gpu == NO_GPU ? CUDA_BACKENDS : CPU_BACKEND)) continue;
    if (c->run_with)
      check_add(c->name, run_current_case);
    else if (suite.layouts >> WEFT_LAYOUT_AUTO & 1)
      check_add(c->name, c->run);
  }
  return check_run(filter);
}

setting on_device(const setting *s) {
  setting moved = *s;
  moved.vectors = suite.gpu == NO_GPU ? HOST : DEVICE;
  return moved;
}

setting suite_setting(void) { return on_device(&(setting){.engine = suite.engine, .type = WEFT_F64}); }

int64_t suite_size(int64_t small, int64_t large) {
  return suite.gpu == EMULATED_GPU || suite.gentle ? small : large;
}

sample suite_sample(void) {
  static const int64_t lengths[] = {3, 0, 9, 1, 700, 5, 0, 0, 31, 2, 4, 7, 1, 1, 6, 2, 130, 8, 3, 3};
  const int64_t rows = suite_size(40, 1000);
  return sample_of_lengths(rows, rows, lengths, COUNT(lengths), 1);
}

emulator_counters suite_counts(void) {
  return suite.gpu == EMULATED_GPU ? *emulator_find() : (emulator_counters){0};
}
