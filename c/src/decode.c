// The decoder of every head: from the outputs' integers to boxes, points or classes, by the head's description.
//
// src/yolith/heads/decoder.py is the same in Python. Only the priors that pass the sifting are converted to floats.
#include "head.h"
#include "maths.h"
#include "ranking.h"
#include "sift.h"

enum { SIFTED_CELLS = 1024 };
#define MAX_EXPONENT 30.0f  // keeps a box's area within a float

// One level of one frame.
typedef struct {
  const yolith_network *network;
  head_coding coding;
  head_level level;
  yolith_map maps[PARTS];  // the output that holds each part
  double cell_size[2];     // along x and y, in the input's pixels
  uint32_t cells;
} grid;

typedef struct {
  uint32_t number, cell;  // which of its cell's priors it is, and row x width + column
} prior;

static uint32_t input_side(const yolith_network *network, uint32_t axis) {
  return axis ? network->height : network->width;
}

static void enter_level(grid *in, const yolith_frame *frame, uint32_t index) {
  yolith_level_(in->network, index, &in->level);
  for (uint32_t part = 0; part < PARTS; ++part)
    yolith_output(in->network, frame, in->level.parts[part].output, &in->maps[part]);
  const uint32_t sides[2] = {in->maps[CLASSES].width, in->maps[CLASSES].height};
  const bool even = in->coding.flags & FLAG_EVEN_SPACING;
  for (uint32_t axis = 0; axis < 2; ++axis)
    in->cell_size[axis] = even ? (double)input_side(in->network, axis) / sides[axis] : (double)in->level.stride;
  in->cells = sides[0] * sides[1];
}

static uint32_t first_channel(const grid *in, uint32_t part, uint32_t number) {
  return in->level.parts[part].first + number * in->level.parts[part].step;
}

static float value_of(const grid *in, uint32_t part, prior at, uint32_t index) {
  return real_at(&in->maps[part], first_channel(in, part, at.number) + index, at.cell);
}

// Scores

// Some adjacent channels of one cell, as probabilities.
typedef struct {
  const yolith_map *map;
  uint32_t first, cell;
  bool softmax;  // otherwise each has its own sigmoid
  float largest, total;
} odds;

static float logit_of(const odds *among, uint32_t index) {
  return real_at(among->map, among->first + index, among->cell);
}

static odds odds_of(const yolith_map *map, uint32_t first, uint32_t count, uint32_t cell, bool softmax) {
  odds among = {map, first, cell, softmax, real_at(map, first, cell), 0};
  if (!softmax) return among;
  double total = 0;
  for (uint32_t i = 1; i < count; ++i)
    if (logit_of(&among, i) > among.largest) among.largest = logit_of(&among, i);
  for (uint32_t i = 0; i < count; ++i) total += (double)yolith_exp_(logit_of(&among, i) - among.largest);
  among.total = (float)total;
  return among;
}

static float probability(const odds *among, float logit) {
  return among->softmax ? yolith_exp_(logit - among->largest) / among->total : sigmoid(logit);
}

// Index 0 is the first class, even where the background comes before it.
static odds class_odds(const grid *in, prior at) {
  const uint32_t flags = in->coding.flags, width = (uint32_t)part_width(in->network, &in->coding, CLASSES);
  odds among = odds_of(&in->maps[CLASSES], first_channel(in, CLASSES, at.number), width, at.cell, flags & FLAG_SOFTMAX);
  among.first += (flags & FLAG_BACKGROUND_FIRST) != 0;
  return among;
}

// Positions

// In the length's own unit. It depends on one channel alone, so a table over that channel's integers could give it.
static double in_units(const length *coded, double value) {
  const float gain = coded->gain, logit = (float)value;
  switch (coded->function) {
    case FUNCTION_LINEAR: return (double)gain * value;
    case FUNCTION_EXP: return yolith_exp_(gain * logit < MAX_EXPONENT ? gain * logit : MAX_EXPONENT);
    case FUNCTION_SIGMOID: return gain * sigmoid(logit);
    case FUNCTION_CENTRED_SIGMOID: return gain * (sigmoid(logit) - 0.5f);
    default: {
      const float root = gain * sigmoid(logit);
      return root * root;
    }
  }
}

static double unit_size(const grid *in, uint32_t unit, prior at, uint32_t axis) {
  const double side = input_side(in->network, axis);
  if (unit != UNIT_ANCHOR) return unit == UNIT_CELL ? in->cell_size[axis] : unit == UNIT_INPUT ? side : 1;
  const double anchor = float_at(in->network->bytes + in->level.anchors + (size_t)8 * at.number + 4 * axis);
  return in->coding.flags & FLAG_CLIP_ANCHORS && anchor > side ? side : anchor;
}

static double in_pixels(const grid *in, uint32_t which, double value, prior at, uint32_t axis) {
  const length *coded = &in->coding.lengths[which];
  return in_units(coded, value) * unit_size(in, coded->unit, at, axis);
}

// Of the point that lies so far into a prior's cell.
static double position(const grid *in, prior at, float offset, uint32_t axis) {
  const uint32_t width = in->maps[CLASSES].width;
  return ((axis ? at.cell / width : at.cell % width) + (double)offset) * in->cell_size[axis];
}

// The place of x or of y in a pair of channels.
static uint32_t in_pair(const grid *in, uint32_t axis) { return in->coding.flags & FLAG_Y_FIRST ? 1 - axis : axis; }

// One of a box's four numbers: its channel, or the mean of its distribution.
static double box_number(const grid *in, prior at, uint32_t index) {
  const uint32_t bins = in->coding.bins;
  if (bins == 1) return value_of(in, BOX, at, index);
  const odds among = odds_of(&in->maps[BOX], first_channel(in, BOX, at.number) + index * bins, bins, at.cell, true);
  double sum = 0;
  for (uint32_t bin = 1; bin < bins; ++bin) sum += bin * (double)yolith_exp_(logit_of(&among, bin) - among.largest);
  return sum / (double)among.total;
}

static void decode_box(const grid *in, prior at, float *corners) {
  for (uint32_t axis = 0; axis < 2; ++axis) {
    const uint32_t index = in_pair(in, axis);
    const double origin = position(in, at, in->coding.prior_offset, axis);
    const double first = in_pixels(in, FIRST_PAIR, box_number(in, at, index), at, axis) * (double)in->level.centre_gain;
    const double second = in_pixels(in, SECOND_PAIR, box_number(in, at, 2 + index), at, axis);
    double low = first, high = second;
    if (in->coding.form == FORM_CENTRE_SIZE) low = first - second / 2, high = first + second / 2;
    if (in->coding.form == FORM_DISTANCES) low = -first;
    if (in->coding.form == FORM_CORNERS && second < first) low = second, high = first;  // nothing keeps them in order
    corners[axis] = (float)(origin + low);
    corners[axis + 2] = (float)(origin + high);
  }
}

// From the input's pixels to the picture's, clipped to it.
static float restore(const yolith_placement *place, float coordinate, uint32_t axis) {
  const uint32_t original = axis ? place->height : place->width;
  const double shifted = (double)coordinate - (axis ? place->top : place->left);
  const double restored = shifted * original / (axis ? place->resized_height : place->resized_width);
  return restored > original ? (float)original : restored > 0 ? (float)restored : 0;
}

// The search for boxes

typedef struct {
  grid grid;
  yolith_selection wanted;
  float least;  // a score's factors, the objectness and the class's probability, must each be above this
  float floor;  // no logit up to this has a sigmoid above `least`
  ranking best;
  uint32_t earlier;  // the priors of the levels before this one
} search;

static bool is_wanted(const yolith_selection *wanted, uint32_t class_id) {
  for (size_t i = 0; i < wanted->class_count; ++i)
    if (wanted->classes[i] == class_id) return true;
  return !wanted->class_count;
}

static void offer(search *run, prior at, float score, uint32_t class_id) {
  if (!is_wanted(&run->wanted, class_id)) return;
  yolith_detection found = {.score = score, .class_id = class_id};
  found.cell = run->earlier + at.number * run->grid.cells + at.cell;
  decode_box(&run->grid, at, found.box);
  yolith_offer_(&run->best, &found);
}

// Offers a box for the prior's best class, or for each class that passes if there is no NMS and classes count.
static void score_prior(search *run, prior at) {
  const grid *in = &run->grid;
  const uint32_t flags = in->coding.flags;
  const float objectness = flags & FLAG_OBJECTNESS ? sigmoid(value_of(in, OBJECTNESS, at, 0)) : 1;
  if (!(objectness > run->least)) return;
  const odds among = class_odds(in, at);
  float floor = among.softmax ? -3e38f : run->floor, best = run->wanted.conf;
  uint32_t best_class = 0;
  for (uint32_t class_id = 0; class_id < in->network->classes; ++class_id) {
    const float logit = logit_of(&among, class_id);
    if (logit <= floor) continue;
    const float product = probability(&among, logit) * objectness;
    const float score = flags & FLAG_ROOT ? yolith_sqrt_(product) : product;
    if (!(score > best)) continue;  // of classes that tie, the first wins
    if (flags & FLAG_NO_SUPPRESSION && !run->wanted.agnostic) {
      offer(run, at, score, class_id);
    } else {
      floor = logit, best = score, best_class = class_id;
    }
  }
  if (best > run->wanted.conf) offer(run, at, best, best_class);
}

// Sifts by the objectness if there is one, since that is one channel against many, and otherwise by the classes.
static void sift(const grid *in, uint32_t number, sieve *cells) {
  const uint32_t flags = in->coding.flags, classes = in->network->classes;
  const uint32_t part = flags & FLAG_OBJECTNESS ? OBJECTNESS : CLASSES, first = first_channel(in, part, number);
  const uint32_t first_class = first + ((flags & FLAG_BACKGROUND_FIRST) != 0);
  cells->map = &in->maps[part];
  memset(cells->marks, 0, (size_t)round_up(cells->count, sizeof(uint64_t)));
  if (part == OBJECTNESS) {
    yolith_sift_(cells, first, 1);
  } else if (!(flags & FLAG_SOFTMAX)) {
    yolith_sift_(cells, first_class, classes);
  } else if (flags & (FLAG_BACKGROUND_FIRST | FLAG_BACKGROUND_LAST)) {
    const uint32_t background = flags & FLAG_BACKGROUND_FIRST ? first : first + classes;
    for (uint32_t class_id = 0; class_id < classes; ++class_id)
      yolith_sift_lead_(cells, first_class + class_id, background);
  } else {
    memset(cells->marks, 1, cells->count);  // a softmax can be high whatever its logit
  }
}

static void search_level(search *run) {
  const grid *in = &run->grid;
  uint8_t marks[SIFTED_CELLS];
  for (uint32_t number = 0; number < in->level.priors; ++number) {
    for (uint32_t start = 0; start < in->cells; start += SIFTED_CELLS) {
      const uint32_t count = in->cells - start < SIFTED_CELLS ? in->cells - start : SIFTED_CELLS;
      sift(in, number, &(sieve){NULL, run->floor, start, count, marks});
      for (uint32_t group = 0; group < count; group += sizeof(uint64_t)) {
        uint64_t any;  // few cells are marked, so they are passed over eight at a time
        memcpy(&any, marks + group, sizeof any);
        for (uint32_t cell = group; any && cell < group + sizeof any; ++cell)
          if (marks[cell]) score_prior(run, (prior){number, start + cell});
      }
    }
  }
  run->earlier += in->level.priors * in->cells;
}

size_t yolith_detect(const yolith_network *network, const yolith_frame *frame, float conf, float iou,
                     yolith_detection *detections, size_t capacity) {
  return yolith_select(network, frame, &(yolith_selection){.conf = conf, .iou = iou}, detections, capacity);
}

size_t yolith_select(const yolith_network *network, const yolith_frame *frame, const yolith_selection *selection,
                     yolith_detection *detections, size_t capacity) {
  const size_t limit = selection->max_detections ? selection->max_detections : YOLITH_MAX_DETECTIONS;
  const float conf = selection->conf;
  if (capacity > network->candidates) capacity = network->candidates;
  if (!capacity || !frame->outputs) return 0;
  search run = {.grid = {.network = network}, .wanted = *selection, .best = {detections, 0, capacity}};
  yolith_coding_(network, &run.grid.coding);
  const uint32_t flags = run.grid.coding.flags;
  if (flags & FLAG_NO_SUPPRESSION && capacity > limit) run.best.capacity = limit;
  run.least = 0.999f * (flags & FLAG_ROOT && conf > 0 ? conf * conf : conf);  // a little less, for rounding
  run.floor = yolith_floor_(run.least);
  for (uint32_t index = 0; index < header(network, HEADER_LEVEL_COUNT); ++index) {
    enter_level(&run.grid, frame, index);
    search_level(&run);
  }
  yolith_sort_(&run.best);
  if (!(flags & FLAG_NO_SUPPRESSION)) yolith_suppress_(&run.best, selection->iou, selection->agnostic, limit);
  for (size_t index = 0; index < run.best.count; ++index)
    for (uint32_t corner = 0; corner < 4; ++corner)
      detections[index].box[corner] = restore(&frame->placement, detections[index].box[corner], corner % 2);
  return run.best.count;
}

// Enters the level of a detection's prior. False if the network has no such prior.
static bool find_prior(grid *in, const yolith_frame *frame, uint32_t number, prior *at) {
  for (uint32_t index = 0; index < header(in->network, HEADER_LEVEL_COUNT); ++index) {
    enter_level(in, frame, index);
    *at = (prior){number / in->cells, number % in->cells};
    if (at->number < in->level.priors) return true;
    number -= in->level.priors * in->cells;
  }
  return false;
}

size_t yolith_keypoints(const yolith_network *network, const yolith_frame *frame, const yolith_detection *detection,
                        yolith_keypoint *keypoints, size_t capacity) {
  if (capacity > network->keypoints) capacity = network->keypoints;
  if (!capacity || !frame->outputs) return 0;
  grid in = {.network = network};
  prior at;
  yolith_coding_(network, &in.coding);
  if (!find_prior(&in, frame, detection->cell, &at)) return 0;
  const bool scored = in.coding.flags & FLAG_VISIBILITY;
  for (uint32_t point = 0; point < capacity; ++point) {
    const uint32_t first = point * (scored ? 3 : 2);
    float place[2];
    for (uint32_t axis = 0; axis < 2; ++axis) {
      const float value = value_of(&in, POINTS, at, first + in_pair(&in, axis));
      const double offset = in_pixels(&in, POINT_OFFSET, value, at, axis);
      place[axis] = restore(&frame->placement, (float)(position(&in, at, in.coding.point_origin, axis) + offset), axis);
    }
    const float score = scored ? sigmoid(value_of(&in, POINTS, at, first + 2)) : 1;
    keypoints[point] = (yolith_keypoint){place[0], place[1], score};
  }
  return capacity;
}

size_t yolith_classify(const yolith_network *network, const yolith_frame *frame, yolith_prediction *predictions,
                       size_t capacity) {
  if (network->gives != YOLITH_GIVES_CLASSES || !frame->outputs) return 0;
  grid in = {.network = network};
  yolith_coding_(network, &in.coding);
  enter_level(&in, frame, 0);
  const odds among = class_odds(&in, (prior){0, 0});
  size_t count = 0;
  for (uint32_t class_id = 0; class_id < network->classes; ++class_id) {
    const yolith_prediction next = {probability(&among, logit_of(&among, class_id)), class_id};
    size_t at = count < capacity ? count++ : capacity;
    for (; at && next.score > predictions[at - 1].score; --at)
      if (at < capacity) predictions[at] = predictions[at - 1];
    if (at < capacity) predictions[at] = next;
  }
  return count;
}
