/* Foresees a rung's iterations from how fast its residual fell since the last review, and asks the ladder. */
#ifndef WEFT_AUTOMATIC_FORECAST_H
#define WEFT_AUTOMATIC_FORECAST_H

#include "automatic/ladder.h"
#include "krylov/cycles.h"

typedef struct {
  reviewer common;
  ladder *ladder;
  int64_t first, last, limit; /* iterations: at the rung's start, at the last review, and in all */
  double least;               /* of the excesses so far */
  progress so_far;
  int choice;
} forecaster;

/* For a rung that starts after `first` iterations. */
forecaster forecaster_of(ladder *rungs, int64_t first, int64_t limit);

#endif
