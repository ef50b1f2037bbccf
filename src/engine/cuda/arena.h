/* Arrays for set-up on a GPU. */
#ifndef WEFT_CUDA_ARENA_H
#define WEFT_CUDA_ARENA_H

#include "base/arena.h"

extern const arena_backend cuda_arena_backend;

#endif
