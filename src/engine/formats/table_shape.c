#include "formats/table_shape.h"

#include <string.h>

static uint64_t stir(uint64_t hash, uint64_t bits) {
  hash = (hash ^ bits) * 0xD6E8FEB86659FD93U;
  return hash ^ hash >> 32;
}

/* Each edge adds its hash in one direction and takes it away in the other. That needs no memory and no sort,
 * and errs about once in 2^64. */
static bool lists_both_directions(const coo *edges) {
  uint64_t balance = 0;
  for (int64_t k = 0; k < edges->count; k++) {
    const uint64_t from = (uint64_t)edges->row[k], to = (uint64_t)edges->column[k];
    const double weight = part_at(edges->values, edges->type, k * parts_of(edges->type));
    uint64_t bits = 0;
    memcpy(&bits, &weight, sizeof bits);
    const uint64_t hash = stir(stir(stir(0, from < to ? from << 32 | to : to << 32 | from), bits), 1);
    balance += from < to ? hash : from > to ? -hash : 0;
  }
  return balance == 0;
}

static void fold_into_lower_triangle(coo *edges) {
  edges->symmetry = WEFT_SYMMETRY_SYMMETRIC;
  for (int64_t k = 0; k < edges->count; k++) {
    const int32_t from = edges->row[k], to = edges->column[k];
    edges->row[k] = from > to ? from : to;
    edges->column[k] = from > to ? to : from;
  }
}

static int64_t count_from_zero(const int32_t *indices, int64_t count) {
  int32_t last = 0;
  for (int64_t k = 0; k < count; k++) last = indices[k] > last ? indices[k] : last;
  return (int64_t)last + 1;
}

void table_find_shape(const listing_header *h, coo *entries) {
  if (h->is_dense) {
    entries->rows = entries->count / h->cols;
    entries->cols = h->cols;
    return;
  }
  entries->rows = count_from_zero(entries->row, entries->count);
  entries->cols = count_from_zero(entries->column, entries->count);
  if (h->graph ? h->graph != GRAPH_BIPARTITE : h->format == WEFT_FORMAT_EDGES)
    entries->rows = entries->cols = entries->rows > entries->cols ? entries->rows : entries->cols;
  /* KONECT lists an edge once, so there a line in each direction is two edges. */
  if (h->graph == GRAPH_UNDIRECTED && (h->is_konect || !lists_both_directions(entries)))
    fold_into_lower_triangle(entries);
}
