/* What is asked of a back end to run a sweep: a kernel that is written once for both, as sweeps/define.h
 * says.
 *
 * A sweep first decides: it adds up the sums that the last sweep left, and works out scalars from them. Then
 * it goes through its vectors once, and leaves sums of its own, one for each piece of the vectors. Every
 * piece decides for itself, and alike, so on a GPU no block waits for another, and the host is not needed. */
#ifndef WEFT_BASE_SWEEP_H
#define WEFT_BASE_SWEEP_H

#include "base/backend.h"
#include "base/module.h"

/* A sweep takes a pack of each vector at a time. Vectors are padded with zeros to whole sheets. */
enum { PACK_BYTES = 32, SHEET_PACKS = 32, SHEET_BYTES = PACK_BYTES * SHEET_PACKS };

/* An odd number of sheets, so that vectors in a row do not all fall into the same sets of a cache. */
static inline int64_t padded_vector_bytes(int64_t length, weft_type type) {
  return ((length * (int64_t)weft_type_size(type) + SHEET_BYTES - 1) / SHEET_BYTES | 1) * SHEET_BYTES;
}

/* Sums and scalars are doubles in every precision. */
typedef struct __attribute__((aligned(16))) {
  double re, im;
} number64;

enum { MOST_TOTALS = 1024 };

/* What one sweep hands to the next. Piece i's share of sum k is sums[k * pieces + i]. */
typedef struct {
  void *state;
  number64 *sums;
  int sum_count;
} handover;

/* The first member of every sweep's arguments. */
typedef struct {
  int64_t length; /* in packs, or in rows */
  int pieces; /* 0 for a sweep of rows, which hands nothing on, and which the back end cuts up as it likes */
  bool backwards; /* a GPU starts at the far end, where the last kernel left its data in the L2 cache */
  handover from, to;
} sweep_frame;

typedef struct {
  const char *name;
  size_t argument_bytes;
  int sums;        /* that it makes at a time. For more, it goes through its vectors again, for each group */
  module *modules; /* for each type */
  void (*on_cpu[TYPE_COUNT])(const void *arguments);
} sweep_kernel;

static inline int sweep_groups(const sweep_frame *frame, int sums) {
  return sums && frame->to.sum_count > sums ? (frame->to.sum_count + sums - 1) / sums : 1;
}

/* Launches that a back end keeps from one solve to the next. */
typedef struct backend_replay backend_replay;

/* Queues the same work every time. */
typedef weft_status iteration_callback(void *context);

enum { REPLAY_ITERATIONS = 8 };

typedef struct sweep_backend {
  /* How many pieces so many packs are cut into: a function of the device's model alone. */
  int (*pieces)(backend_engine *engine, int64_t packs);
  weft_status (*run)(backend_engine *engine, const sweep_kernel *sweep, weft_type type,
                     const sweep_frame *arguments);

  int64_t launch_work; /* what starting a kernel costs, in entries of a multiply */
  int setup_weight;    /* how much slower than on a GPU set-up is, beside a multiply */

  /* NULL where work is complete when its call returns. `repeat` records one iteration and queues `count`,
   * which cost the host least in multiples of REPLAY_ITERATIONS. If the iteration does what cannot be
   * recorded, it queues nothing and sets `refused`. It makes `*kept` if that is NULL. Without
   * `iterate` it repeats the last that it recorded. */
  weft_status (*repeat)(backend_engine *engine, backend_replay **kept, iteration_callback *iterate,
                        void *context, int count, bool *refused);
  void (*forget)(backend_replay *kept);
} sweep_backend;

#endif
