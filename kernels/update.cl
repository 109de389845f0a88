// One step of an optimiser on one weight, in place. A cell is VEC neighbouring elements.
//   OPTIMISER  SGD, RMSPROP or ADAM
//   REFINED    1 for SGD's Nesterov momentum, centred RMSprop, or Adam's AMSGrad
//   CLIPPING   a cleat_clipping
// The tensors `momentum`, `velocity`, `extra` and `squares` are there if their types are defined.
// `extra` is RMSprop's average gradient or Adam's largest velocity, and `squares` is the square of
// the norm to clip by.
#include "grid.h"
#include "penalty.h"

#define SGD 0
#define RMSPROP 1
#define ADAM 2
#define CLIP_VALUE 1

// An average that decays for long would stay subnormal for good, which is very slow on a CPU.
HELPER floatv flushed(floatv value) {
    return fabs(value) < FLT_MIN ? (floatv)(0.0f) : value;
}

#define GET(name) LOAD_LANES(name, DATA(name) + at, count)
#define PUT(name, value)                                                                           \
    STORE_LANES(name, pace.z != 0.0f ? (value) : GET(name), DATA(name) + at, count)

// `pace` holds the learning rate, the same with Adam's correction, and 0 for a rehearsal, which
// writes back what it reads. `terms` holds l1, l2, the weight decay and the limit for clipping.
// `rates` holds the momentum or 1 - beta_1, rho, 1 - rho or 1 - beta_2, and epsilon.
kernel void update_kernel(float4 pace, GRID_PARAMETERS, FLAT_OUTPUT(weight), FLAT_SOURCE(gradient),
#ifdef momentum_TYPE
                          FLAT_OUTPUT(momentum),
#endif
#ifdef velocity_TYPE
                          FLAT_OUTPUT(velocity),
#endif
#ifdef extra_TYPE
                          FLAT_OUTPUT(extra),
#endif
#ifdef squares_TYPE
                          FLAT_SOURCE(squares),
#endif
                          int length, float4 terms, float4 rates) {
    ENTER_GRID;
#ifdef squares_TYPE
    // An infinite norm must not pass for a gradient of 0.
    float norm = sqrt(*DATA(squares));
    float shrinkage = terms.w / LARGER(norm, terms.w) + (norm - norm);
#else
    float shrinkage = 1.0f;
#endif
    FOR_CELLS (z, z)
        FOR_CELLS (y, y)
            FOR_CELLS (cell, x) {
                int at = cell * VEC, count = length - at;
                floatv w = GET(weight),
                       g = (GET(gradient) + penalty_slope(w, terms.xy)) * shrinkage;
                if (CLIPPING == CLIP_VALUE)
                    g = SMALLER(LARGER(g, (floatv)(-terms.w)), (floatv)(terms.w));
                w -= w * terms.z * pace.x;
#if OPTIMISER == ADAM
                floatv m = GET(momentum), v = GET(velocity);
                m = flushed(m + (g - m) * rates.x);
                v = flushed(v + (g * g - v) * rates.z);
                PUT(momentum, m);
                PUT(velocity, v);
#if REFINED
                floatv largest = GET(extra);
                v = LARGER(v, largest);
                PUT(extra, v);
#endif
                floatv move = m * pace.y / (sqrt(v) + rates.w);
#else
                floatv move = g * pace.x;
#if OPTIMISER == RMSPROP
                floatv v = flushed(rates.y * GET(velocity) + rates.z * (g * g));
                PUT(velocity, v);
#if REFINED
                floatv average = flushed(rates.y * GET(extra) + rates.z * g);
                PUT(extra, average);
                v -= average * average;
#endif
                move /= sqrt(v + rates.w);
#endif
#ifdef momentum_TYPE
                // SGD keeps what it adds to the weight, and RMSprop what it takes off.
                const float sense = OPTIMISER == SGD ? -1.0f : 1.0f;
                floatv m = flushed(sense * GET(momentum) * rates.x + move);
                PUT(momentum, sense * m);
                move = OPTIMISER == SGD && REFINED ? m * rates.x + move : m;
#endif
#endif
                PUT(weight, w - move);
            }
}
