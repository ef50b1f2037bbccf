/* Arrays for set-up on the CPU. */
#ifndef WEFT_CPU_ARENA_H
#define WEFT_CPU_ARENA_H

#include "base/arena.h"

extern const arena_backend cpu_arena_backend;

#endif
