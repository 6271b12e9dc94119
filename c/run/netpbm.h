// Reads PPM and PGM pictures, binary or text, of any depth, to the same bytes as `yolith run` does.
#ifndef YOLITH_NETPBM_H
#define YOLITH_NETPBM_H

#include <stdio.h>

#include "yolith.h"

// It must start as all zeros, and may be read into more than once. The caller frees its `bytes`.
typedef struct {
  yolith_picture picture;
  uint8_t *bytes;
  bool underfilled;  // its samples have 16 bits, and leave the top two unused
} netpbm;

// Passes over white space, and says whether anything follows.
bool netpbm_follows(FILE *file);

// Returns NULL, or what is wrong.
const char *netpbm_read(FILE *file, netpbm *image);

#endif
