// The loss of each row of predictions, or one of its gradients. A cell is one row, whose vectors
// its LANES work-items share.
//   LOSS    a cleat_loss
//   LOGITS  1 if a cross-entropy takes logits, 0 for probabilities
//   RESULT  VALUE, or BY_PREDICTIONS or BY_TARGETS for a gradient, which `incoming` scales
#include "exponential.h"
#include "lanes.h"

#define SPARSE 0
#define DENSE 1
#define BINARY 2
#define SQUARED 3
#define VALUE 0
#define BY_PREDICTIONS 1
#define BY_TARGETS 2

#define ZEROS ((floatv)(0.0f))
#define FUZZ 1e-7f

// A probability as Keras limits it. Where that changes it, it has no gradient.
HELPER floatv limited(floatv p) {
    return SMALLER(LARGER(p, (floatv)(FUZZ)), (floatv)(1.0f - FUZZ));
}

HELPER floatv slope_of_logarithm(floatv p) {
    return limited(p) == p ? 1.0f / p : ZEROS;
}

// What an element gives to the result, in the losses that are means of such terms.
HELPER floatv term(floatv x, floatv t) {
#if LOSS == BINARY && LOGITS
    floatv small = exponential(-fabs(x));
    if (RESULT == VALUE)
        return LARGER(x, ZEROS) - x * t + log1p(small);
    floatv tail = small / (1.0f + small);
    return RESULT == BY_TARGETS ? -x : x < 0.0f ? tail - t : (1.0f - t) - tail;
#elif LOSS == BINARY
    floatv p = limited(x);
    if (RESULT == BY_PREDICTIONS)
        return p == x ? (1.0f - t) / (1.0f - p) - t / p : ZEROS;
    return RESULT == VALUE ? -t * log(p) - (1.0f - t) * log(1.0f - p) : log(1.0f - p) - log(p);
#else
    floatv error = RESULT == BY_TARGETS ? t - x : x - t;
    if (LOSS == SQUARED)
        return RESULT == VALUE ? error * error : 2.0f * error;
    return RESULT == VALUE ? fabs(error) : sign(error);
#endif
}

#define FOR_VECTORS for (int i = lane_index() * VEC; i < length; i += LANES * VEC)
#define PRESENT(value, otherwise) (LANE_INDICES < length - i ? (value) : (floatv)(otherwise))
#define ALL(values, how) combine_vector(combine_lanes(shared, values, how), how)
#define PREDICTION LOAD_LANES(predictions, from + i, length - i)
#if LOSS == SPARSE
#define HARD_TARGET (LANE_INDICES == label - i ? (floatv)(1.0f) : ZEROS)
#else
#define HARD_TARGET LOAD_LANES(targets, wanted + i, length - i)
#endif
#define TARGET PRESENT(HARD_TARGET *smoothing.x + smoothing.y, 0.0f)
// Keras gives the sparse loss of probabilities by a softmax of their logarithms.
#define SCORE (LOGITS ? PREDICTION : log(limited(PREDICTION)))
#define PUT(value) STORE_LANES(output, scale *(value), to + i, length - i)

// A target t counts as t * smoothing.x + smoothing.y.
SHARING_KERNEL void loss_kernel(SOURCE(predictions), SOURCE(targets),
#if RESULT != VALUE
                                FLAT_SOURCE(incoming),
#endif
#if LOSS == SPARSE
                                FAULTS,
#endif
                                OUTPUT(output), int rows, int length, float2 smoothing) {
    DECLARE_SHARED(shared);
    int row = cell_index();
    // Only groups without barriers have spare cells.
    if (LANES == 1 && row >= rows)
        return;
    const global ELEMENT(predictions) *from = DATA(predictions) + row * STRIDE(predictions);
    const global ELEMENT(targets) *wanted = DATA(targets) + row * STRIDE(targets);
    global float *to = DATA(output) + row * STRIDE(output);
#if RESULT != VALUE
    float scale = DATA(incoming)[row] * (RESULT == BY_TARGETS ? smoothing.x : 1.0f);
#else
    float scale = 1.0f;
#endif
#if LOSS == SPARSE
    // A row with no such class teaches nothing.
    float given = LOAD_ONE(targets, wanted);
    bool known = given >= 0.0f && given < (float)length && given == floor(given);
    int label = known ? (int)given : 0;
    scale = known ? scale : 0.0f;
    if (!known && lane_index() == 0)
        faults[FAULT_INDEX] = 1;
#endif

    floatv losses = 0.0f;
#if LOSS == SPARSE || (LOSS == DENSE && LOGITS)
    floatv largests = -FLT_MAX, totals = 0.0f, masses = 0.0f;
    FOR_VECTORS {
        floatv score = PRESENT(SCORE, -FLT_MAX);
        largests = LARGER(largests, score);
    }
    float largest = ALL(largests, LARGEST);
    FOR_VECTORS {
        floatv score = SCORE - largest, t = TARGET;
        totals += PRESENT(exponential(score), 0.0f);
        masses += t;
        losses -= t == 0.0f ? ZEROS : t * score;
    }
    float total = ALL(totals, SUM);
    losses += masses * log(total);
    if (RESULT != VALUE) {
        float share = ALL(masses, SUM) / total;
        FOR_VECTORS {
            floatv score = SCORE - largest, slope = exponential(score) * share - TARGET;
            PUT(RESULT == BY_TARGETS ? log(total) - score
                : LOGITS             ? slope
                                     : slope * slope_of_logarithm(PREDICTION));
        }
    }
#elif LOSS == DENSE
    floatv totals = 0.0f, masses = 0.0f;
    FOR_VECTORS {
        totals += PRESENT(PREDICTION, 0.0f);
    }
    float total = ALL(totals, SUM);
    FOR_VECTORS {
        floatv p = PREDICTION / total, t = TARGET;
        losses -= t * log(limited(p));
        masses += limited(p) == p ? t : ZEROS;
    }
    if (RESULT != VALUE) {
        float mass = ALL(masses, SUM);
        FOR_VECTORS {
            floatv p = PREDICTION / total;
            PUT(RESULT == BY_TARGETS ? -log(limited(p))
                                     : (mass - TARGET * slope_of_logarithm(p)) / total);
        }
    }
#else
    scale /= (float)length;
    FOR_VECTORS {
        floatv value = term(PREDICTION, TARGET);
        if (RESULT == VALUE)
            losses += PRESENT(value, 0.0f);
        else
            PUT(value);
    }
#endif
    if (RESULT == VALUE) {
        float loss = ALL(losses, SUM);
        if (lane_index() == 0)
            *to = scale * loss;
    }
}
