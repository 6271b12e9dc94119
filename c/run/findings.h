// What a run found: a line for each picture, and the JSON of `yolith run`.
#ifndef YOLITH_FINDINGS_H
#define YOLITH_FINDINGS_H

#include <stdio.h>

#include "yolith.h"

typedef struct {
  const char *path;
  long frame;  // its number in a stream, or -1
} origin;

typedef struct {
  origin from;
  const yolith_network *network;
  const yolith_frame *frame;
  const yolith_detection *detections;
  const yolith_prediction *top;
  size_t count;                // the number of detections, or of classes in `top`
  yolith_keypoint *keypoints;  // room for those of one box
} result;

void print_line(const result *found);

// The JSON file. If this is all zeros, nothing is written. Otherwise the results go to a partial file beside the final
// one, which is replaced only when this is closed.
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
