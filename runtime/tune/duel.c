#include "tune/duel.h"

#include "base/numbers.h"
#include "graph/measure.h"

#include <math.h>

// The two take turns, so that a change in the machine's speed meets both. A challenger that is no
// faster wins this many rounds once in 270 duels, and must also gain LEAST_GAIN in the median.
enum { ROUNDS = 15, MOST_LOSSES = 2, BRIEF_SAMPLES = 3 };
#define LEAST_GAIN 0.03

// A run this long evens out most noise by itself. Such a layer's challenger wins early if it gains
// CLEAR_GAIN in each of CLEAR_ROUNDS, and is dropped after one round if it is HOPELESS.
#define LONG_SECONDS 0.01
#define CLEAR_GAIN 0.2
#define HOPELESS 2.0
enum { CLEAR_ROUNDS = 6 };

cleat_status ct_time_briefly(cleat_plan *plan, double *seconds) {
    CT_TRY(ct_time_layer(plan, plan->layers.items, 1, seconds));
    for (int i = 1; i < BRIEF_SAMPLES && *seconds < LONG_SECONDS; i++) {
        double sample;
        CT_TRY(ct_time_layer(plan, plan->layers.items, ct_repeats_for(*seconds), &sample));
        *seconds = fmin(*seconds, sample);
    }
    return CLEAT_OK;
}

// `first` is the side that starts.
static cleat_status play_round(cleat_plan *const plans[2], int first, int repeats,
                               double times[2]) {
    for (int turn = 0; turn < 2; turn++) {
        int side = (first + turn) % 2;
        CT_TRY(ct_time_layer(plans[side], plans[side]->layers.items, repeats, &times[side]));
        times[side] = fmax(times[side], 1e-12);
    }
    return CLEAT_OK;
}

cleat_status ct_duel(cleat_plan *incumbent, cleat_plan *challenger, const ct_referee *referee,
                     ct_verdict *verdict) {
    cleat_plan *const plans[] = {incumbent, challenger};
    double times[2], ratios[ROUNDS]; // In ascending order.
    CT_TRY(play_round(plans, 1, 1, times));
    *verdict = (ct_verdict){.ratio = times[1] / times[0]};
    bool is_long = times[0] >= LONG_SECONDS;
    if (is_long && verdict->ratio >= HOPELESS)
        return CLEAT_OK;
    int repeats = ct_repeats_for(fmax(times[0], times[1])), losses = 0;
    for (int played = 1; played <= ROUNDS && referee->may_go_on(referee->user); played++) {
        CT_TRY(play_round(plans, (played + 1) % 2, repeats, times));
        ratios[played - 1] = times[1] / times[0];
        losses += times[1] >= times[0];
        ct_sort_samples(ratios, played);
        verdict->ratio = ratios[(played - 1) / 2];
        if (losses > MOST_LOSSES || (played > 1 && ratios[0] >= HOPELESS))
            break;
        if (is_long && played >= CLEAR_ROUNDS && ratios[played - 1] <= 1 - CLEAR_GAIN) {
            verdict->wins = true;
            break;
        }
        verdict->wins = played == ROUNDS && verdict->ratio <= 1 - LEAST_GAIN;
    }
    return CLEAT_OK;
}
