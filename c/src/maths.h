// The few functions of real numbers that decoding needs, with no maths library.
#ifndef YOLITH_MATHS_H
#define YOLITH_MATHS_H

// These work in double, so that each is right to the last bit of a float.
float yolith_exp_(float x);  // `x` is at most 80
float yolith_sqrt_(float x);

static inline float sigmoid(float logit) { return 1 / (1 + yolith_exp_(logit > -80 ? -logit : 80)); }

#endif
