/* The CPU's encoded matrix.
 *
 * The rows are cut into bands, and a band is one task or, if it is too much work, several: its parts. The
 * cuts depend on the matrix alone, so any number of threads gives the same bits. A task has a sum for each
 * row of its band, and a stream of runs and then slices that add to those sums. Read in that order, and
 * part after part, each row's entries come as the user gave them.
 *
 * A slice multiplies up to LANES pieces of rows side by side, longest first, one entry of each a slot. A
 * row slice is instead consecutive entries of one row, LANES of them a slot, and so reads x in its order. If
 * their columns count up from `base`, it is dense, and stores none of those.
 *
 *   slice | the lanes in use, a byte for each ragged slot | the value, if constant | slot | slot | ...
 *   slot = columns[LANES], as 16 or 32 bits above `base` | values[LANES], in the codec
 *
 * A run is the first entries of consecutive rows. Each of its slots is a diagonal, or one column for all the
 * rows, so it reads x without an index for each entry:
 *
 *   run | the first row's columns[slots], as ~column if it is one column | a value for each constant slot |
 *   chunk | chunk | ...
 *   chunk = values[LANES] of LANES rows, in the codec, for each slot that varies
 *
 * A run of 3 to 7 rows is a block, such as the unknowns of one node make. Its rows have the same
 * columns and no others, and its one chunk has values[rows], in full, for every slot.
 *
 * Slices read x in an order that the processor cannot foresee. Where x is large, a forecast comes before
 * them, and lists the stretches that they will read. It counts as a slice:
 *
 *   forecast | x_lines | x_lines | ...
 *
 * Each of these fields is padded to a multiple of 8 bytes. */
#ifndef WEFT_CPU_LAYOUTS_SLICES_H
#define WEFT_CPU_LAYOUTS_SLICES_H

#include "base/precision.h"

enum { CACHE_LINE = 64 };
enum {
  LANES = 8,
  WINDOW = 2 * LANES,
  MAX_STEPS = 64,
  SLICE_ENTRIES = LANES * MAX_STEPS,
  MAX_RUN_SLOTS = 4096,
  MAX_BAND_ROWS = 65536,
  DICTIONARY_SIZE = 256
};

/* All are exact. The encoder takes the first that fits. */
typedef enum {
  CODEC_CONSTANT,   /* no bytes: one value for the slice, or for each diagonal */
  CODEC_SHORT,      /* the upper halves of floats: small integers and simple fractions */
  CODEC_NARROW,     /* floats that stand for doubles */
  CODEC_DICTIONARY, /* a byte, into the table that begins the task's stream */
  CODEC_FULL,
  CODEC_COUNT
} codec;

typedef struct {
  uint8_t codec;
  uint8_t column_bytes : 5, is_row_slice : 1;
  uint8_t in_windows : 1;    /* whether each slot lies in WINDOW columns of x, from its first on */
  uint8_t consecutive : 1;   /* whether each row is the one after the last */
  uint8_t slots, full_slots; /* the longest and the shortest piece: the slots between are ragged */
  int32_t base;
  uint16_t rows[LANES]; /* within the band */
} slice;

typedef struct {
  uint32_t codec : 8, rows : 24; /* but in a block, a multiple of LANES unless the codec is constant */
  uint16_t slots;
  uint16_t first_row; /* within the band */
  int64_t varying;    /* a bit for each slot that is not constant; the last stands for all later ones too */
} run;

typedef struct {
  uint8_t codec; /* CODEC_COUNT */
  uint32_t stretches;
} forecast;

typedef struct {
  int32_t first_column, lines;
} x_lines;

static inline size_t forecast_bytes(const forecast *f) { return sizeof *f + f->stretches * sizeof(x_lines); }

enum { LAST_VARYING_BIT = 63 };

static inline bool slot_varies(const run *r, int slot) {
  return r->varying >> (slot < LAST_VARYING_BIT ? slot : LAST_VARYING_BIT) & 1;
}

static inline size_t varying_slots(const run *r) {
  const int later = r->varying < 0 ? r->slots - 1 - LAST_VARYING_BIT : 0;
  return (size_t)__builtin_popcountll((uint64_t)r->varying) + (size_t)later;
}

/* The rows of a chunk. */
static inline int lanes_of_run(const run *r) { return r->rows < LANES ? (int)r->rows : LANES; }

typedef struct {
  int32_t first_row, rows; /* the band */
  int32_t part, parts;
  int32_t first_column; /* of its part, if the band has several rows */
  int32_t dictionary_size, runs, slices;
  int64_t first_entry; /* of the band, in the CSR */
  int64_t
      entries_apart; /* of a part that is known to share no column with another of several rows, or else -1 */
  char *stream;
  int64_t cost_before; /* of all earlier tasks, by which threads share them out */
  int64_t partial;     /* if parts > 1, where its sums wait for the other parts' */
} task;

typedef struct {
  weft_type type;
  int64_t rows, cols, nnz;
  int64_t task_count;
  task *tasks; /* and one more, whose `first_entry`, `cost_before` and `partial` are the totals */
  int32_t max_band_rows;
  bool prefetches;
  int buffer_count;
  char **buffers; /* each with the streams that one thread wrote */
} cpu_matrix;

typedef struct {
  size_t size, parts;
} value_format;

static inline size_t padded(size_t bytes) { return (bytes + 7) / 8 * 8; }

static inline float float_of_short(uint16_t upper_half) {
  const union {
    uint32_t bits;
    float number;
  } whole = {(uint32_t)upper_half << 16};
  return whole.number;
}

/* Of one value. */
static inline size_t codec_bytes(codec c, value_format format) {
  switch (c) {
  case CODEC_CONSTANT: return 0;
  case CODEC_SHORT: return format.parts * sizeof(uint16_t);
  case CODEC_NARROW: return format.parts * sizeof(float);
  case CODEC_DICTIONARY: return 1;
  default: return format.size;
  }
}

/* Where a record's fields begin, in bytes from its own start. */

typedef struct {
  size_t lanes, constant, slots, end;
  size_t slot_bytes;
} slice_fields;

/* `c` and `column_bytes` are the slice's, given apart so that a kernel can give constants. */
static inline slice_fields fields_of_slice(const slice *s, codec c, size_t column_bytes,
                                           value_format format) {
  slice_fields f = {.lanes = sizeof *s, .slot_bytes = LANES * (column_bytes + codec_bytes(c, format))};
  f.constant = f.lanes + padded(s->slots - s->full_slots);
  f.slots = f.constant + (c == CODEC_CONSTANT ? padded(format.size) : 0);
  f.end = f.slots + s->slots * f.slot_bytes;
  return f;
}

typedef struct {
  size_t columns, constants, chunks, end;
  size_t chunk_bytes;
} run_fields;

static inline run_fields fields_of_run(const run *r, codec c, value_format format) {
  const size_t varying = c == CODEC_CONSTANT ? 0 : varying_slots(r);
  run_fields f = {.columns = sizeof *r, .chunk_bytes = varying * lanes_of_run(r) * codec_bytes(c, format)};
  f.constants = f.columns + padded(r->slots * sizeof(int32_t));
  f.chunks = f.constants + padded((r->slots - varying) * format.size);
  f.end = f.chunks + (r->rows < LANES ? padded(f.chunk_bytes) : r->rows / LANES * f.chunk_bytes);
  return f;
}

/* How a matrix is to be cut and stored. */
typedef struct {
  int64_t task_work;             /* rows and entries in a task, about */
  int32_t band_rows;             /* at most */
  int32_t panel_columns;         /* a task sweeps x a panel at a time; 0 for no panels */
  bool dictionaries, prefetches; /* both pay only if the matrix comes from memory */
  bool forecasts;                /* they pay only if x does not stay in the nearer caches */
  bool updatable;                /* each value is stored in full, in a place of its own */
  bool consumes;                 /* the CSR's pages may be given back as they are encoded */
  bool frugal;                   /* the peak of memory matters more than the use of every thread */
} cpu_plan;

#endif
