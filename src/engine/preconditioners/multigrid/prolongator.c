#define SWEEP_PRECISIONS DOUBLE_ONLY
#include <weft/solver.h>

#include "sweeps/define.h"

#include "preconditioners/multigrid/prolongator.h"

/* A node's rows have a slot, of an entry for each near-null vector, for each aggregate that it reaches.
 * Further ones count as weak, so that P grows no faster than A does. */
enum { MOST_SLOTS = 16, NO_SLOT = 0xff };

typedef struct {
  sweep_frame frame;
  prolongation from;
  csr_matrix p;
  int64_t *first_slots; /* of each node */
  uint8_t *slots;       /* of each entry of the graph */
} arguments;

#ifdef PRECISION
/* Numbers a node's slots as it meets their aggregates, its own first. A neighbour that is in no aggregate is
 * like a fixed boundary, and adds nothing. */
SWEEP_FUNCTION void count_slots(const arguments *v, int64_t node) {
  const prolongation *from = &v->from;
  int32_t met[MOST_SLOTS + 1];
  met[0] = from->groups.of_node[node];
  int count = met[0] != from->groups.count;
  EACH_ENTRY (k, &from->g.nodes, node) {
    const int32_t group = from->groups.of_node[column_at(&from->g.nodes, k)];
    int slot = 0;
    if (!count || group == from->groups.count) {
      slot = NO_SLOT;
    } else if (from->g.links[k] != LINK_WEAK && from->weight != 0) {
      for (met[count] = group; met[slot] != group;) slot++;
      slot %= MOST_SLOTS;
      count += slot == count;
    }
    v->slots[k] = (uint8_t)slot;
  }
  v->first_slots[node] = count;
}

/* Puts them in the order of their aggregates. */
SWEEP_FUNCTION void lay_out(const arguments *v, int64_t node) {
  const prolongation *from = &v->from;
  const int size = from->g.size, width = from->fine.count,
            count = (int)(v->first_slots[node + 1] - v->first_slots[node]);
  const int64_t first = v->first_slots[node] * size * width;
  int32_t met[MOST_SLOTS] = {0};
  uint8_t places[MOST_SLOTS];
  EACH_ENTRY (k, &from->g.nodes, node)
    met[v->slots[k] == NO_SLOT ? 0 : v->slots[k]] = from->groups.of_node[column_at(&from->g.nodes, k)];
  met[0] = from->groups.of_node[node];
  for (int slot = 0; slot < count; slot++) {
    int place = 0;
    for (int other = 0; other < count; other++) place += met[other] < met[slot];
    places[slot] = (uint8_t)place;
    for (int i = 0; i < size; i++)
      for (int c = 0; c < width; c++) {
        const int64_t at = first + (int64_t)(i * count + place) * width + c;
        ((int32_t *)v->p.columns.data)[at] = met[slot] * width + c;
        ((double *)v->p.values)[at] = 0;
      }
  }
  for (int i = 0; i < size + (node == from->g.nodes.rows - 1); i++)
    set_row_start(&v->p, node * size + i, first + (int64_t)i * count * width);
  EACH_ENTRY (k, &from->g.nodes, node)
    if (v->slots[k] != NO_SLOT) v->slots[k] = places[v->slots[k]];
}

/* A row of F times one near-null vector, slot by slot. */
SWEEP_FUNCTION void multiply_row(const arguments *v, int64_t item) {
  const prolongation *from = &v->from;
  const int size = from->g.size, width = from->fine.count;
  const int64_t row = width == 1 ? item : item / width, c = item - row * width;
  double *values = (double *)v->p.values + row_start(&v->p, row) + c, sum = 0;
  int64_t link = row_start(&from->g.nodes, (int32_t)row / size) - 1, past_link = 0, slot = NO_SLOT;
  EACH_ENTRY (k, &from->a, row) {
    const int64_t column = column_at(&from->a, k);
    while (column >= past_link) {
      link++;
      past_link = size == 1 ? column + 1 : ((int64_t)column_at(&from->g.nodes, link) + 1) * size;
      if (v->slots[link] == slot) continue;
      if (slot != NO_SLOT) values[slot * width] += sum;
      slot = v->slots[link];
      sum = 0;
    }
    sum += element(from->a.values, k).re * from->fine.values[column * width + c];
  }
  if (slot != NO_SLOT) values[slot * width] += sum;
}

SWEEP_FUNCTION double inverse_entry(const prolongation *from, int64_t first, int i, int j) {
  const double *entries = (const double *)from->inverse.entries;
  if (from->inverse.size == 1) return i == j ? entries[first + i] : 0;
  return from->transposes_inverse ? entries[i * from->inverse.rows + first + j]
                                  : entries[j * from->inverse.rows + first + i];
}

/* One slot of a node, whose rows are `length` apart: (the vectors, in its own slot, less w B times the sums)
 * / R. */
SWEEP_FUNCTION void finish_slot(const prolongation *from, int64_t node, int32_t group, double *values,
                                int64_t length) {
  const int size = from->g.size, width = from->fine.count;
  const double *triangle = from->coarse.values + (int64_t)group * width * width;
  double sums[WEFT_MAX_BLOCK_SIZE];
  for (int c = 0; c < width; c++) {
    const double pivot = triangle[c * width + c];
    for (int i = 0; i < size; i++) sums[i] = values[i * length + c];
    for (int i = 0; i < size; i++) {
      double value =
          group == from->groups.of_node[node] ? from->fine.values[(node * size + i) * width + c] : 0;
      for (int j = 0; j < size; j++) value -= from->weight * inverse_entry(from, node * size, i, j) * sums[j];
      for (int j = 0; j < c; j++) value -= values[i * length + j] * triangle[j * width + c];
      values[i * length + c] = pivot > 0 ? value / pivot : 0;
    }
  }
}

/* A node's slots are dealt out among its rows. */
SWEEP_FUNCTION void finish(const arguments *v, int64_t row) {
  const int size = v->from.g.size, width = v->from.fine.count;
  const int64_t node = (int32_t)row / size, first = row_start(&v->p, node * size),
                end = row_start(&v->p, node * size + 1);
  for (int64_t at = first + (row - node * size) * width; at < end; at += (int64_t)size * width)
    finish_slot(&v->from, node, column_at(&v->p, at) / width, (double *)v->p.values + at, end - first);
}
#endif

ROW_SWEEP(prolongator, prolongator_count, count_slots)
ROW_SWEEP(prolongator, prolongator_lay_out, lay_out)
ROW_SWEEP(prolongator, prolongator_multiply, multiply_row)
ROW_SWEEP(prolongator, prolongator_finish, finish)

#ifndef PRECISION
static weft_status make(arena *scratch, const prolongation *from, csr_matrix *p) {
  weft_engine *engine = scratch->engine;
  const int64_t nodes = from->g.nodes.rows, width = from->fine.count;
  arguments v = {.from = *from};
  int64_t slots = 0;
  TRY(TAKE(scratch, v.first_slots, nodes + 1));
  TRY(TAKE(scratch, v.slots, from->g.nodes.nnz));
  TRY(sweep_rows(engine, &prolongator_count, WEFT_F64, nodes, &v.frame));
  TRY(engine_scan(engine, v.first_slots, nodes, &slots));
  *p = csr_shape(from->a.rows, from->groups.count * width, slots * from->g.size * width, WEFT_F64);
  TRY(csr_allocate(engine, p));
  v.p = *p;
  TRY(sweep_rows(engine, &prolongator_lay_out, WEFT_F64, nodes, &v.frame));
  if (from->weight != 0) TRY(sweep_rows(engine, &prolongator_multiply, WEFT_F64, p->rows * width, &v.frame));
  return sweep_rows(engine, &prolongator_finish, WEFT_F64, p->rows, &v.frame);
}

weft_status make_prolongator(weft_engine *engine, const prolongation *from, csr_matrix *p) {
  arena scratch;
  TRY(arena_open(engine, &scratch));
  return arena_close(&scratch, make(&scratch, from, p));
}
#endif
