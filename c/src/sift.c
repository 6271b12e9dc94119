#include "sift.h"

#include "maths.h"

float yolith_floor_(float score) {
  float low = -81, high = 20;
  if (sigmoid(low) > score) return -3e38f;
  for (int step = 0; step < 20; ++step) {
    const float middle = (low + high) / 2;
    *(sigmoid(middle) > score ? &high : &low) = middle;
  }
  return low;
}

static int32_t clamped(double value, int32_t least, int32_t most) {
  return value >= most ? most : value > least ? (int32_t)value : least;
}

// An integer that is too low in this channel, a step or two short of those that pass.
static int32_t floor_integer(const sieve *cells, uint32_t channel) {
  const yolith_map *map = cells->map;
  const double steps = (double)cells->floor / (double)scale_of(map, channel);
  const int32_t limit = 1 << (map->bits - 1);
  return clamped(steps + (double)zero_point_of(map, channel) - 2, -limit - 1, limit);
}

static const uint8_t *first_value(const sieve *cells, uint32_t channel) {
  const yolith_map *map = cells->map;
  return map->data + value_offset(channel, cells->start, map->height * map->width, map->bits);
}

static int32_t value_of(const uint8_t *values, size_t cell, uint32_t bits) {
  return bits == 8 ? signed_8(values + WORD * cell) : signed_16(values + WORD * cell);
}

static void sift_channel(const sieve *cells, uint32_t channel) {
  const int32_t floor = floor_integer(cells, channel);
  const uint32_t bits = cells->map->bits, count = cells->count;
  const uint8_t *values = first_value(cells, channel);
  uint8_t *marks = cells->marks;
  for (size_t cell = 0; cell < count; ++cell)
    if (value_of(values, cell, bits) > floor) marks[cell] = 1;
}

// A plane is the channels that share a word. This takes those from `first` up to `end` in the plane at `base`.
static void sift_plane(const sieve *cells, uint32_t base, uint32_t first, uint32_t end) {
  const uint32_t bits = cells->map->bits, size = bits / 8, count = cells->count;
  // Each value's top byte decides, which is all of an 8-bit value. The bytes are compared as unsigned, from 0 up.
  uint8_t least[WORD] = {0}, counts[WORD] = {0}, *marks = cells->marks;
  for (uint32_t lane = first > base ? first - base : 0; lane < WORD / size && base + lane < end; ++lane) {
    const uint32_t top = (uint32_t)(floor_integer(cells, base + lane) + 1 + (1 << (bits - 1))) >> (bits - 8);
    least[size * lane + size - 1] = (uint8_t)top;
    counts[size * lane + size - 1] = top <= 255;
  }
  const uint8_t *words = first_value(cells, base);
  for (size_t cell = 0; cell < count; ++cell) {
    uint8_t passes[WORD];
    uint64_t halves[WORD / 8];
    for (size_t i = 0; i < WORD; ++i) passes[i] = ((uint8_t)(words[WORD * cell + i] ^ 0x80) >= least[i]) & counts[i];
    memcpy(halves, passes, WORD);
    if (halves[0] | halves[1]) marks[cell] = 1;
  }
}

void yolith_sift_(const sieve *cells, uint32_t first, uint32_t channels) {
  const uint32_t plane = 8 * WORD / cells->map->bits, end = first + channels;
  if (channels == 1) {
    sift_channel(cells, first);
    return;
  }
  for (uint32_t base = first - first % plane; base < end; base += plane) sift_plane(cells, base, first, end);
}

// The two channels' scales become integer weights of at most 2^14, so that their difference fits 32 bits.
void yolith_sift_lead_(const sieve *cells, uint32_t channel, uint32_t rival) {
  const yolith_map *map = cells->map;
  const double scale = scale_of(map, channel), rival_scale = scale_of(map, rival);
  const double weight_of_one = (1 << 14) / (scale > rival_scale ? scale : rival_scale);
  const int32_t weight = (int32_t)(scale * weight_of_one + 0.5);
  const int32_t rival_weight = (int32_t)(rival_scale * weight_of_one + 0.5);
  const double zeros = scale * (double)zero_point_of(map, channel) - rival_scale * (double)zero_point_of(map, rival);
  const int32_t slack = (1 << 14) + (1 << map->bits);  // a step, and more than rounding the weights can lose
  const int32_t floor = clamped(((double)cells->floor + zeros) * weight_of_one - slack, -INT32_MAX, INT32_MAX);
  const uint8_t *values = first_value(cells, channel), *rivals = first_value(cells, rival);
  const uint32_t bits = map->bits, count = cells->count;
  uint8_t *marks = cells->marks;
  for (size_t cell = 0; cell < count; ++cell)
    if (weight * value_of(values, cell, bits) - rival_weight * value_of(rivals, cell, bits) > floor) marks[cell] = 1;
}
