// What a run found: a line for each picture, and the JSON of `yolith run`.
#ifndef YOLITH_FINDINGS_H
#define YOLITH_FINDINGS_H

#include <stdio.h>

#include "yolith.h"

typedef struct {
  const char *path;
  long frame;  // of a stream; else -1
} origin;

typedef struct {
  origin from;
  const yolith_network *network;
  const yolith_frame *frame;
  const yolith_detection *detections;
  const yolith_prediction *top;
  size_t count;                // of whichever the network gives
  yolith_keypoint *keypoints;  // room for those of one box
} result;

void print_line(const result *found);

// Zeroed, it writes nothing. Else it writes beside its file, which it replaces only when it is closed.
typedef struct {
  FILE *file, *errors;
  char *final, *partial, *error_text;
  size_t records, error_bytes;
} findings;

// These two set `errno` if they fail. `incomplete` is why the run ended early, or NULL.
bool open_findings(findings *json, const char *path, const char *backend);
bool close_findings(findings *json, const char *incomplete);

void add_result(findings *json, const result *found);
void add_error(findings *json, const char *path, const char *message);

#endif
