/* Nodes: groups of consecutive unknowns that have the same neighbours. `a` is a sorted owner. */
#ifndef WEFT_PRECONDITIONERS_NODES_H
#define WEFT_PRECONDITIONERS_NODES_H

#include "base/arena.h"

/* `wanted`, if that is not 0. Otherwise the size of the blocks that a sample of rows fills best, or 1. */
weft_status find_node_size(weft_engine *engine, const csr_matrix *a, int wanted, int *size);

/* For a matrix of doubles: the norm of each block. Free it even if this fails. */
weft_status node_matrix(weft_engine *engine, const csr_matrix *a, int size, csr_matrix *nodes);

#endif
