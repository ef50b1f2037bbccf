#include "automatic/forecast.h"

#include <math.h>

/* A rung is reviewed after so many iterations, and whenever they have doubled. A forecast is at most so many
 * times those that it rests on. */
enum { FIRST_REVIEW = 8, LONGEST_FORECAST = 64 };

static bool review(reviewer *common, int64_t iterations, double excess) {
  forecaster *self = (forecaster *)common;
  const double done = (double)(iterations - self->first);
  const double pace = log(self->least / excess) / (double)(iterations - self->last);
  const bool is_first = self->last == self->first;
  self->so_far =
      (progress){done, pace > 0 ? fmin(log(excess) / pace, LONGEST_FORECAST * done) : LONGEST_FORECAST * done,
                 (double)(self->limit - iterations)};
  self->last = iterations;
  self->least = is_first ? excess : fmin(self->least, excess);
  common->due = iterations + (int64_t)done;
  if (is_first) return false;
  self->choice = ladder_review(self->ladder, self->so_far);
  return self->choice != NO_RUNG;
}

forecaster forecaster_of(ladder *rungs, int64_t first, int64_t limit) {
  return (forecaster){{review, first + FIRST_REVIEW}, rungs, first, first, limit, .choice = NO_RUNG};
}
