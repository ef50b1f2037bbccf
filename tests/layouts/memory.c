/* What an encoded matrix may take, what encoding may take, and what happens when that is not there. */

#include "emulator/emulator.h"
#include "rig.h"

enum { SHAPES = 7, FEW_KIB = 8 << 10 };

static sample shape(int which) {
  const int64_t mostly_empty[50] = {1}, some_empty[] = {1, 1, 1, 1, 1, 1, 1, 1, 0}, awkward[] = {129, 140};
  switch (which) {
  case 0: return sample_of_lengths(300000, 300000, mostly_empty, 50, 1);
  case 1: return sample_of_lengths(30000, 300000, some_empty, 9, 2);
  case 2: return sample_of_lengths(300, 300000, awkward, 2, 3);
  case 3: return sample_skewed(6000, 300000, 4);
  case 4: return sample_band(20, 60000, 5000L * multiprocessors / 2, 60000);
  case 5: return sample_band(2000L * multiprocessors, 300000, 20, 300000);
  default: {
    sample a = sample_stencil(20, 20, 30, 1);
    sample_draw_values(&a, 0, GENERAL);
    return a;
  }
  }
}

static int64_t csr_bytes(const sample *a, weft_type type) {
  return a->nnz * (4 + (int64_t)weft_type_size(type)) + 4 * (a->rows + 1);
}

/* Encodes with only `room` bytes of the emulator's memory left, and checks that nothing stays behind. */
static weft_status encode_within(const setting *s, const sample *a, int64_t room) {
  emulator_counters *counts = emulator_find();
  csr_arrays arrays = csr_arrays_new(s, a, DEVICE);
  const int64_t limit = counts->memory_limit, before = counts->live_bytes;
  weft_matrix *matrix = NULL;
  counts->memory_limit = before + room;
  const weft_status status = weft_matrix_from_csr(engine, &arrays.csr, &s->options, &matrix);
  counts->memory_limit = limit;
  weft_matrix_destroy(matrix);
  CHECK(counts->live_bytes == before);
  csr_arrays_free(&arrays);
  return status;
}

TEST(a_matrix_and_its_encoding_stay_within_their_bounds) {
  enum { SAMPLE_BYTES = 300 << 10 }; /* the survey's own, whatever the matrix */
  for (int which = 0; which < SHAPES; which++) {
    sample a = shape(which);
    for (weft_type type = WEFT_F32; type <= WEFT_CF64; type += WEFT_CF64 - WEFT_F32) {
      const weft_matrix_facts facts = exercise(&a, type, WEFT_LAYOUT_AUTO);
      const int64_t csr = csr_bytes(&a, type);
      CHECK_THAT(facts.bytes <= csr * 115 / 100 + FEW_KIB, "shape %d takes %.2f of its CSR bytes as %s",
                 which, (double)facts.bytes / (double)csr, weft_layout_name(facts.layout));
      if (gpu == EMULATED_GPU)
        CHECK_OK(encode_within(&(setting){.type = type}, &a, facts.bytes + 2 * csr + SAMPLE_BYTES));
    }
    sample_free(&a);
  }
}

TEST(running_out_of_device_memory_leaks_nothing) {
  if (gpu != EMULATED_GPU) SKIP("needs the emulator, whose memory can be limited");
  sample a = sample_band(3000, 50000, 9, 50000);
  for (weft_layout layout = WEFT_LAYOUT_SLICES; weft_layout_name(layout); layout++) {
    const setting s = {.type = WEFT_F64, .options.layout = layout};
    int64_t room = 0;
    exercise(&a, WEFT_F64, layout); /* so that the engine has the scratch that it keeps */
    for (weft_status status; (status = encode_within(&s, &a, room)) != WEFT_OK; room += 100 << 10)
      if (!CHECK_FAILS(status, WEFT_ERROR_MEMORY, "memory")) break;
    CHECK(room > 0);
    CHECK(exercise(&a, WEFT_F64, layout).layout == layout);
  }
  sample_free(&a);
}
