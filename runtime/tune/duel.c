#include "tune/duel.h"

#include "base/numbers.h"
#include "graph/measure.h"

#include <math.h>

// The two take turns, so that a change in the machine's speed meets both. A challenger that is no
// faster wins this many rounds once in 270 duels, and must also gain LEAST_GAIN in the median.
enum { ROUNDS = 15, MOST_LOSSES = 2, BRIEF_SAMPLES = 3 };
#define LEAST_GAIN 0.03

cleat_status ct_time_briefly(cleat_plan *plan, double *seconds) {
    int repeats = 1;
    for (int i = 0; i < BRIEF_SAMPLES; i++) {
        double sample;
        CT_TRY(ct_time_layer(plan, plan->layers.items, repeats, &sample));
        *seconds = i ? fmin(*seconds, sample) : sample;
        repeats = ct_repeats_for(*seconds);
    }
    return CLEAT_OK;
}

cleat_status ct_duel(cleat_plan *incumbent, cleat_plan *challenger, double *ratio) {
    cleat_plan *plans[] = {incumbent, challenger};
    double times[2], ratios[ROUNDS];
    *ratio = 1;
    for (int side = 0; side < 2; side++)
        CT_TRY(ct_time_layer(plans[side], plans[side]->layers.items, 1, &times[side]));
    int repeats = ct_repeats_for(fmax(times[0], times[1])), losses = 0;
    for (int round = 0; round < ROUNDS; round++) {
        for (int turn = 0; turn < 2; turn++) {
            int side = (round + turn) % 2;
            CT_TRY(ct_time_layer(plans[side], plans[side]->layers.items, repeats, &times[side]));
        }
        ratios[round] = times[1] / fmax(times[0], 1e-12);
        losses += !(ratios[round] < 1);
        if (losses > MOST_LOSSES)
            return CLEAT_OK;
    }
    ct_sort_samples(ratios, ROUNDS);
    if (ratios[ROUNDS / 2] <= 1 - LEAST_GAIN)
        *ratio = ratios[ROUNDS / 2];
    return CLEAT_OK;
}
