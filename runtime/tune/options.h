// The ways to run one layer, what is known of each, and which is the likeliest to be faster.
#ifndef CT_TUNE_OPTIONS_H
#define CT_TUNE_OPTIONS_H

#include "graph/plan.h"

typedef struct ct_option {
    ct_candidate candidate;
    bool tried;
    bool won_elsewhere; // So it is likely, and compiled already.
    double seconds;     // 0 if it has not been timed.
} ct_option;

enum { CT_MOST_GROUP_SIZES = 8 };

// Zeroed, it has nothing to try.
typedef struct ct_options {
    ct_option *items;
    int count;
    ct_choice best;
    double seconds; // Of the best.
    // The work-group sizes that are still to be tried with the best candidate, the next one last.
    int group_sizes[CT_MOST_GROUP_SIZES];
    int group_count;
    int since_group; // Candidates taken since the last work-group size.
} ct_options;

cleat_status ct_options_create(ct_arena *arena, const ct_candidates *list, ct_options *options);

// `plan` runs the choice.
void ct_options_set_best(ct_options *options, const ct_choice *choice, const cleat_plan *plan,
                         double seconds);
void ct_options_note_time(ct_options *options, const ct_choice *choice, double seconds);
void ct_options_note_winner(ct_options *options, const char *name);

// How good the next choice looks: 1 for one that should match the best, and 0 if none is left.
double ct_options_promise(const ct_options *options);
// One must be left.
ct_choice ct_options_take(ct_options *options);

#endif
