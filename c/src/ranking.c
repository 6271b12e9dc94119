#include "ranking.h"

// Quantised scores often tie. Then the earlier box is the better, as in Python's stable sort.
static bool is_better(const yolith_detection *first, const yolith_detection *second) {
  if (first->score != second->score) return first->score > second->score;
  return first->cell != second->cell ? first->cell < second->cell : first->class_id < second->class_id;
}

static void replace_worst(yolith_detection *heap, size_t count, yolith_detection box) {
  size_t at = 0;
  for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
    if (child + 1 < count && is_better(&heap[child], &heap[child + 1])) ++child;
    if (!is_better(&box, &heap[child])) break;
    heap[at] = heap[child];
  }
  heap[at] = box;
}

void yolith_offer_(ranking *best, const yolith_detection *box) {
  yolith_detection *heap = best->boxes;
  if (best->count == best->capacity) {
    if (is_better(box, &heap[0])) replace_worst(heap, best->count, *box);
    return;
  }
  size_t at = best->count++;
  for (; at && is_better(&heap[(at - 1) / 2], box); at = (at - 1) / 2) heap[at] = heap[(at - 1) / 2];
  heap[at] = *box;
}

void yolith_sort_(ranking *best) {
  for (size_t count = best->count; count > 1; --count) {
    const yolith_detection worst = best->boxes[0];
    replace_worst(best->boxes, count - 1, best->boxes[count - 1]);
    best->boxes[count - 1] = worst;
  }
}

static float least(float first, float second) { return first < second ? first : second; }

static float most(float first, float second) { return first > second ? first : second; }

static float area(const float *box) { return (box[2] - box[0]) * (box[3] - box[1]); }

static float overlap(const float *first, const float *second) {
  const float width = least(first[2], second[2]) - most(first[0], second[0]);
  const float height = least(first[3], second[3]) - most(first[1], second[1]);
  const float shared = most(width, 0) * most(height, 0);
  return shared / most(area(first) + area(second) - shared, 1e-9f);
}

void yolith_suppress_(ranking *sorted, float iou, bool agnostic, size_t limit) {
  yolith_detection *boxes = sorted->boxes;
  size_t kept = 0;
  for (size_t next = 0; next < sorted->count && kept < limit; ++next) {
    bool alive = true;
    for (size_t i = 0; i < kept && alive; ++i)
      alive = (!agnostic && boxes[i].class_id != boxes[next].class_id) || overlap(boxes[i].box, boxes[next].box) <= iou;
    if (alive) boxes[kept++] = boxes[next];
  }
  sorted->count = kept;
}
