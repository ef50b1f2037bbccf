/* Compiled once for each instruction set and precision. Nothing is fused or reordered, so a lane's
 * arithmetic is the same in registers of any width. */
#include "cpu/layouts/kernels/kernels.h"

#include "cpu/layouts/kernels/columns.h"
#include "cpu/layouts/kernels/pairs.h"
#include "cpu/layouts/kernels/vector.h"

enum {
  PREFETCH_BYTES = 2048,
  /* Chunks of a run that are summed at once, to hide the latency of an add. */
  CHUNKS = VECTORS < 4 ? 4 / VECTORS : 1
};

static const value_format format = {sizeof(value), PARTS};

typedef struct {
  const value *x, *dictionary;
  value *sums;
  bool prefetches; /* a constant in each copy of the loops */
  const value *y, *next_x;
} operands;

INLINE void prefetch(const operands *o, const void *at, size_t bytes) {
  UNROLL for (size_t i = 0; i < bytes; i += CACHE_LINE) {
    if (o->prefetches) __builtin_prefetch((const char *)at + i);
  }
}

INLINE vector decode(const operands *o, codec c, const void *values, int v) {
  switch (c) {
  case CODEC_SHORT: return load_short(values, v);
  case CODEC_NARROW: return load_narrow(values, v);
  case CODEC_DICTIONARY: return gather(o->dictionary, values, 1, v);
  default: return load(values, v);
  }
}

/* How a slice reads x. It is a constant in each copy of the loops. */
typedef struct {
  size_t column_bytes;
  bool is_row_slice, in_windows;
} reading;

INLINE vector term(const operands *o, codec c, vector constant, const value *x, const char *slot, reading r,
                   int v) {
  const vector values = c == CODEC_CONSTANT ? constant : decode(o, c, slot + LANES * r.column_bytes, v);
  if (r.in_windows) return times(values, gather_in_window(x, slot, v));
  return times(values, r.column_bytes ? gather(x, slot, r.column_bytes, v) : load(x, v));
}

INLINE void add_to_rows(const operands *o, const slice *s, const vector sums[VECTORS]) {
  if (s->consecutive) {
    value *first = o->sums + s->rows[0];
    UNROLL for (int v = 0; v < VECTORS; v++) { store(first, v, load(first, v) + sums[v]); }
  } else {
    UNROLL for (int i = 0; i < LANES * PARTS; i++) {
      o->sums[s->rows[i / PARTS]].parts[i % PARTS] += sums[i / WIDTH][i % WIDTH];
    }
  }
}

INLINE void add_to_row(value *sum, vector sums[VECTORS]) {
  value total;
  store_total(&total, sums);
  UNROLL for (int i = 0; i < PARTS; i++) { sum->parts[i] += total.parts[i]; }
}

/* A gather is so many instructions that the processor cannot look far ahead by itself, even from the L3
 * cache. */
INLINE void prefetch_along_row(const value *x, const char *slot, size_t slot_bytes) {
  UNROLL for (size_t i = 0; i < slot_bytes; i += CACHE_LINE) {
    __builtin_prefetch(slot + PREFETCH_BYTES + i);
  }
  UNROLL for (int lane = 0; lane < LANES; lane += LANES / 2) {
    __builtin_prefetch((const char *)(x + unsigned_at(slot, 2, lane)) + PREFETCH_BYTES);
  }
}

/* Each function that multiplies a record returns the next. */

INLINE const char *multiply_slice_as(const operands *o, const slice *s, codec c, reading r) {
  const int full_slots = s->full_slots, ragged_slots = r.is_row_slice ? 0 : s->slots - full_slots;
  const slice_fields f = fields_of_slice(s, c, r.column_bytes, format);
  const uint8_t *lanes = (const uint8_t *)s + f.lanes;
  const char *at = (const char *)s + f.slots;
  const vector constant = c == CODEC_CONSTANT ? broadcast((const char *)s + f.constant) : (vector){0};

  const value *x = o->x + s->base;
  __asm__("" : "+r"(x)); /* or the compiler adds the base to every column instead */
  vector sums[VECTORS] = {0};
  for (int slot = 0; slot < full_slots; slot++, at += f.slot_bytes) {
    if (r.is_row_slice && r.column_bytes)
      prefetch_along_row(x, at, f.slot_bytes);
    else
      prefetch(o, at + PREFETCH_BYTES, f.slot_bytes);
    UNROLL for (int v = 0; v < VECTORS; v++) { sums[v] += term(o, c, constant, x, at, r, v); }
    if (!r.column_bytes) x += LANES;
  }
  for (int slot = 0; slot < ragged_slots; slot++, at += f.slot_bytes) {
    prefetch(o, at + PREFETCH_BYTES, f.slot_bytes);
    UNROLL for (int v = 0; v < VECTORS; v++) {
      sums[v] += keep_lanes(term(o, c, constant, x, at, r, v), lanes[slot], v);
    }
  }
  if (r.is_row_slice)
    add_to_row(o->sums + s->rows[0], sums);
  else
    add_to_rows(o, s, sums);
  return at;
}

INLINE const char *multiply_slice(const operands *o, const slice *s, codec c) {
  if (!s->is_row_slice)
    return s->column_bytes == 2 ? multiply_slice_as(o, s, c, (reading){.column_bytes = 2})
                                : multiply_slice_as(o, s, c, (reading){.column_bytes = 4});
  if (!s->column_bytes) return multiply_slice_as(o, s, c, (reading){0, true, false});
  return PERMUTES_WINDOWS && s->in_windows ? multiply_slice_as(o, s, c, (reading){2, true, true})
                                           : multiply_slice_as(o, s, c, (reading){2, true, false});
}

/* No earlier record has these rows, so it stores their sums, and may do so twice. */
INLINE void multiply_chunks(const operands *o, const run *r, const run_fields *f, codec c, size_t row,
                            int chunks) {
  const size_t slot_bytes = LANES * codec_bytes(c, format);
  const char *at = (const char *)r + f->chunks + row / LANES * f->chunk_bytes;
  const char *ahead = at + (chunks - 1) * f->chunk_bytes + PREFETCH_BYTES;
  const int32_t *columns = (const int32_t *)((const char *)r + f->columns);
  const value *constant = (const value *)((const char *)r + f->constants);
  value *stored = o->sums + r->first_row + row;
  vector sums[CHUNKS * VECTORS] = {0};
  int64_t varying = r->varying;
  prefetch(o, o->y + r->first_row + row, chunks * LANES * sizeof(value));
  for (int slot = 0; slot < r->slots; slot++, varying >>= 1) {
    vector x[CHUNKS * VECTORS];
    if (__builtin_expect(columns[slot] >= 0, true)) {
      UNROLL for (int v = 0; v < chunks * VECTORS; v++) { x[v] = load(o->x + row + columns[slot], v); }
    } else {
      UNROLL for (int v = 0; v < chunks * VECTORS; v++) { x[v] = broadcast(o->x + ~columns[slot]); }
    }
    if (c != CODEC_CONSTANT && varying & 1) {
      prefetch(o, ahead, chunks * slot_bytes);
      UNROLL for (int v = 0; v < chunks * VECTORS; v++) {
        sums[v] += times(decode(o, c, at + v / VECTORS * f->chunk_bytes, v % VECTORS), x[v]);
      }
      at += slot_bytes;
      ahead += chunks * slot_bytes;
    } else {
      const vector same = broadcast(constant++);
      UNROLL for (int v = 0; v < chunks * VECTORS; v++) { sums[v] += times(same, x[v]); }
    }
  }
  UNROLL for (int v = 0; v < chunks * VECTORS; v++) { store(stored, v, sums[v]); }
}

/* The parts of vector `v` that `rows` lanes fill. */
INLINE int filled_parts(int rows, int v) {
  const int left = rows * PARTS - v * WIDTH;
  return left < 0 ? 0 : left < WIDTH ? left : WIDTH;
}

INLINE void add_block_slot(vector sums[VECTORS], const value *values, int rows, const value *x) {
  UNROLL for (int v = 0; v < VECTORS; v++) {
    if (v == 0 || filled_parts(rows, v))
      sums[v] += times(load_first((const part *)values + v * WIDTH, filled_parts(rows, v)), broadcast(x));
  }
}

/* Even and odd slots have sums of their own, to hide the latency of an add. A low block lets its spare lanes
 * read the next slots, as long as there are some. */
INLINE void multiply_block(const operands *o, const run *r, const run_fields *f) {
  const int rows = r->rows;
  const int32_t *column = (const int32_t *)((const char *)r + f->columns), *end = column + r->slots;
  const value *values = (const value *)((const char *)r + f->chunks);
  vector even[VECTORS] = {0}, odd[VECTORS] = {0};
  for (; rows <= LANES / 2 && column + 3 < end; column += 2, values += 2 * rows) {
    prefetch(o, (const char *)values + PREFETCH_BYTES, LANES * sizeof(value));
    UNROLL for (int v = 0; v < (VECTORS + 1) / 2; v++) {
      even[v] = add_half_product(even[v], values, o->x + ~column[0], v);
      odd[v] = add_half_product(odd[v], values + rows, o->x + ~column[1], v);
    }
  }
  for (; column + 1 < end; column += 2, values += 2 * rows) {
    prefetch(o, (const char *)values + PREFETCH_BYTES, 2 * LANES * sizeof(value));
    add_block_slot(even, values, rows, o->x + ~column[0]);
    add_block_slot(odd, values + rows, rows, o->x + ~column[1]);
  }
  if (column < end) add_block_slot(even, values, rows, o->x + ~*column);
  UNROLL for (int v = 0; v < VECTORS; v++) {
    if (filled_parts(rows, v))
      store_first((part *)(o->sums + r->first_row) + v * WIDTH, filled_parts(rows, v), even[v] + odd[v]);
  }
}

INLINE const char *multiply_run(const operands *o, const run *r, codec c) {
  const run_fields f = fields_of_run(r, c, format);
  const size_t rows = r->rows;
  if (c == CODEC_FULL && rows < LANES) {
    multiply_block(o, r, &f);
    return (const char *)r + f.end;
  }
  size_t row = 0;
  /* Full values come from memory faster when they are read in their order. */
  if (c != CODEC_FULL || !o->prefetches)
    for (; row + CHUNKS * LANES <= rows; row += CHUNKS * LANES) multiply_chunks(o, r, &f, c, row, CHUNKS);
  for (; row < rows; row += LANES) multiply_chunks(o, r, &f, c, row + LANES <= rows ? row : rows - LANES, 1);
  return (const char *)r + f.end;
}

static const char *follow_forecast(const value *x, const forecast *f) {
  const x_lines *s = (const x_lines *)(f + 1);
  for (const x_lines *end = s + f->stretches; s < end; s++)
    for (int64_t line = 0; line < s->lines; line++)
      __builtin_prefetch((const char *)(x + s->first_column) + line * CACHE_LINE);
  return (const char *)s;
}

INLINE const char *multiply_in(const operands *o, const void *record, bool is_run, codec c) {
  return is_run ? multiply_run(o, record, c) : multiply_slice(o, record, c);
}

INLINE const char *multiply_record(const operands *o, const void *record, bool is_run) {
  const codec c = is_run ? ((const run *)record)->codec : ((const slice *)record)->codec;
  if (c == CODEC_FULL) return multiply_in(o, record, is_run, CODEC_FULL);
  if (c == CODEC_CONSTANT) return multiply_in(o, record, is_run, CODEC_CONSTANT);
  if (c == CODEC_NARROW && sizeof(part) > sizeof(float)) return multiply_in(o, record, is_run, CODEC_NARROW);
  if (c == CODEC_SHORT) return multiply_in(o, record, is_run, CODEC_SHORT);
  if (c == CODEC_COUNT && !is_run) return follow_forecast(o->x, record);
  return multiply_in(o, record, is_run, CODEC_DICTIONARY);
}

INLINE void accumulate_with(const operands *o, const task *t) {
  const char *at = (const char *)o->dictionary + padded((size_t)t->dictionary_size * sizeof(value));
  for (int32_t left = t->runs; left > 0; left--) at = multiply_record(o, at, true);
  for (int64_t row = 0, rows = t->rows, end = (int64_t)t->slices * LANES; row < end; row += LANES) {
    if (row < rows) {
      prefetch(o, o->y + row, LANES * sizeof(value));
      prefetch(o, o->next_x + row, LANES * sizeof(value));
    }
    at = multiply_record(o, at, false);
  }
}

static void accumulate(const task *t, const void *x, void *sums, const upcoming *soon) {
  if (soon)
    accumulate_with(&(operands){x, (const value *)t->stream, sums, true, soon->y, soon->x}, t);
  else
    accumulate_with(&(operands){x, (const value *)t->stream, sums, false, sums, sums}, t);
}

static void merge(void *sums, void *others, int64_t count) {
  part *restrict to = sums, *restrict from = others;
  for (int64_t i = 0; i < count * PARTS; i++) {
    to[i] += from[i];
    from[i] = 0;
  }
}

/* `bytes` is a whole vector's, but for the last few rows. */
INLINE void finish_vector(vector alpha, const vector *beta, char *sums, char *y, size_t bytes) {
  vector sum = {0}, old = {0};
  memcpy(&sum, sums, bytes);
  memcpy(sums, &old, bytes);
  vector result = times(alpha, sum);
  if (beta) {
    memcpy(&old, y, bytes);
    result += times(*beta, old);
  }
  memcpy(y, &result, bytes);
}

INLINE void finish_with(vector alpha, const vector *beta, char *sums, char *y, size_t bytes) {
  size_t i = 0;
  for (; i + VECTOR_BYTES <= bytes; i += VECTOR_BYTES)
    finish_vector(alpha, beta, sums + i, y + i, VECTOR_BYTES);
  for (; i < bytes; i += sizeof(value)) finish_vector(alpha, beta, sums + i, y + i, sizeof(value));
}

static void finish(const product *work, int64_t first_row, void *sums, int64_t count) {
  const vector alpha = broadcast(work->alpha), beta = broadcast(work->beta);
  char *y = (char *)((value *)work->y + first_row);
  if (beta[0] == 0 && beta[1] == 0)
    finish_with(alpha, NULL, sums, y, (size_t)count * sizeof(value));
  else
    finish_with(alpha, &beta, sums, y, (size_t)count * sizeof(value));
}

const cpu_kernels KERNELS = {accumulate, merge, finish, multiply_rows, transpose, dot_pairs};
