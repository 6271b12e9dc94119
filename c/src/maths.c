#include "maths.h"

#include <stdint.h>
#include <string.h>

float yolith_exp_(float x) {
  static const double inverses[] = {1. / 10, 1. / 9, 1. / 8, 1. / 7, 1. / 6, 1. / 5, 1. / 4, 1. / 3, 1. / 2, 1};
  if (!(x > -104)) return 0;
  const int32_t exponent = (int32_t)((double)x * 1.4426950408889634 + 1023.5);  // as a double stores it
  const double rest = (double)x - (exponent - 1023) * 0.6931471805599453;
  const uint64_t bits = (uint64_t)exponent << 52;
  double power, series = 1;
  memcpy(&power, &bits, sizeof power);
  for (size_t i = 0; i < sizeof inverses / sizeof *inverses; ++i) series = 1 + rest * inverses[i] * series;
  return (float)(series * power);
}

// Halving a double's exponent gives the root to within 7%, and each of Newton's steps squares that error.
float yolith_sqrt_(float x) {
  if (!(x > 0)) return 0;
  double root = x;
  uint64_t bits;
  memcpy(&bits, &root, sizeof bits);
  bits = (bits >> 1) + ((uint64_t)1023 << 51);
  memcpy(&root, &bits, sizeof root);
  for (int step = 0; step < 4; ++step) root = (root + (double)x / root) / 2;
  return (float)root;
}
