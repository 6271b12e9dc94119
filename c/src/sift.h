// Finds the cells whose scores may pass a threshold, from the integers where the core wrote them.
//
// Each function looks at `count` cells from `start`, and sets the marks of those that may pass. It marks a few that do
// not, and leaves the other marks as they are. `floor` is a logit that is too low to pass.
#ifndef YOLITH_SIFT_H
#define YOLITH_SIFT_H

#include "ylb.h"

typedef struct {
  const yolith_map *map;
  float floor;
  uint32_t start, count;
  uint8_t *marks;
} sieve;

// A logit whose sigmoid is at most `score`, and little less.
float yolith_floor_(float score);

// Where any of so many channels, from `first`, is above the floor.
void yolith_sift_(const sieve *cells, uint32_t first, uint32_t channels);

// Where `channel` leads `rival` by more than the floor. A softmax over both is at most the sigmoid of that lead.
void yolith_sift_lead_(const sieve *cells, uint32_t channel, uint32_t rival);

#endif
