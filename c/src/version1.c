// A .ylb of version 1 names one of five kinds of head. This turns its records into the description of that head.
#include "head.h"

enum { KIND_RAW, KIND_YOLOV5, KIND_DARKNET, KIND_ANCHOR_FREE, KIND_CLASSIFIER, KIND_ONE_BOX };

// The header has these in the places of `gives` and `coding`. Of its four flags, the third only repeats the second.
enum { HEADER_KIND = HEADER_GIVES, HEADER_BINS = HEADER_CODING, OLD_FLAGS = 15 };

// A level's record, in bytes.
enum { OLD_BOXES = 0, OLD_SCORES = 4, OLD_STRIDE = 8, OLD_CENTRE_SPAN = 12, OLD_ANCHORS = 16, OLD_ANCHOR_COUNT = 20 };
enum { SIZEOF_OLD_LEVEL = 24 };

bool yolith_version1_coding_(const yolith_network *network, head_coding *coding) {
  const uint32_t kind = header(network, HEADER_KIND), flags = header(network, HEADER_FLAGS);
  *coding = (head_coding){.gives = GIVES_BOXES, .bins = 1, .prior_offset = 0.5f};
  coding->flags = flags & (FLAG_SOFTMAX | FLAG_NO_SUPPRESSION | FLAG_UNDECODED);
  length *first = &coding->lengths[FIRST_PAIR], *second = &coding->lengths[SECOND_PAIR];
  switch (kind) {
    case KIND_RAW: coding->gives = GIVES_MAPS; break;
    case KIND_CLASSIFIER: coding->gives = GIVES_CLASSES; break;
    case KIND_YOLOV5:
    case KIND_DARKNET:
      coding->form = FORM_CENTRE_SIZE;
      coding->flags |= FLAG_OBJECTNESS;
      *first = (length){FUNCTION_CENTRED_SIGMOID, UNIT_CELL, kind == KIND_YOLOV5 ? 2.0f : 1.0f};
      *second = (length){kind == KIND_YOLOV5 ? FUNCTION_SQUARED_SIGMOID : FUNCTION_EXP, UNIT_ANCHOR, first->gain};
      break;
    case KIND_ANCHOR_FREE:
      coding->form = FORM_DISTANCES;
      coding->bins = header(network, HEADER_BINS);
      *first = *second = (length){FUNCTION_LINEAR, UNIT_CELL, 1};
      break;
    case KIND_ONE_BOX:
      coding->form = FORM_CORNERS;
      coding->prior_offset = 0;
      *first = *second = (length){FUNCTION_LINEAR, UNIT_INPUT, 1};
      break;
    default: return false;
  }
  return flags <= OLD_FLAGS;
}

bool yolith_version1_level_(const yolith_network *network, uint32_t index, head_level *level) {
  if (!in_file(network, header(network, HEADER_LEVELS), ((uint64_t)index + 1) * SIZEOF_OLD_LEVEL)) return false;
  const uint8_t *record = entry(network, HEADER_LEVELS, index, SIZEOF_OLD_LEVEL);
  const uint32_t kind = header(network, HEADER_KIND), boxes = word_at(record + OLD_BOXES);
  *level = (head_level){.stride = float_at(record + OLD_STRIDE), .centre_gain = 1, .priors = 1};
  level->parts[BOX] = (part_place){boxes, kind == KIND_ONE_BOX, 0};  // the one box follows its score
  level->parts[CLASSES] = (part_place){word_at(record + OLD_SCORES), 0, 0};
  if (kind == KIND_YOLOV5 || kind == KIND_DARKNET) {
    const uint32_t step = 5 + network->classes;  // a box, its objectness, and the classes
    if (kind == KIND_DARKNET) level->centre_gain = float_at(record + OLD_CENTRE_SPAN);
    level->priors = word_at(record + OLD_ANCHOR_COUNT);
    level->anchors = word_at(record + OLD_ANCHORS);
    level->parts[BOX] = (part_place){boxes, 0, step};
    level->parts[OBJECTNESS] = (part_place){boxes, 4, step};
    level->parts[CLASSES] = (part_place){boxes, 5, step};
  }
  return true;
}
