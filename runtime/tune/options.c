#include "tune/options.h"

#include "base/numbers.h"
#include "ops/product.h"

#include <math.h>

enum { CANDIDATES_BETWEEN_GROUPS = 2, SMALLEST_GROUP = 16, LARGEST_GROUP = 512 };

// Candidates are tried in the order of a guess at their time over the best's. These are its
// factors.
#define NEW_VARIANT 0.7   // The largest gains lie in another method, so each gets an early trial.
#define CLBLAST 1.15      // It takes as long to compile as many tiles.
#define LAST_RESORT 4.0   // The generic variant, where there are others.
#define WON_ELSEWHERE 0.6 // It costs no compiling either.
#define PER_DOUBLING 1.08 // For each step away from its variant's fastest tile.

static ct_option *find(ct_options *options, const char *name) {
    for (int i = 0; i < options->count; i++)
        if (strcmp(options->items[i].candidate.name, name) == 0)
            return &options->items[i];
    return NULL;
}

cleat_status ct_options_create(ct_arena *arena, const ct_candidates *list, ct_options *options) {
    *options = (ct_options){.items = CT_NEW(arena, ct_option, list->count)};
    if (!options->items)
        return CT_NO_MEMORY();
    // A choice is made by name, which reaches only the first that bears it.
    for (int i = 0; i < list->count; i++)
        if (!find(options, list->items[i].name))
            options->items[options->count++].candidate = list->items[i];
    return CLEAT_OK;
}

// The sizes that would change the plan's heaviest step that takes any, the nearest to be tried
// first.
static void list_group_sizes(ct_options *options, const cleat_plan *plan) {
    const ct_step *heaviest = NULL;
    for (int i = 0; i < plan->schedule.steps.count; i++) {
        const ct_step *step = &plan->schedule.steps.items[i];
        if (!step->fixed_group && (!heaviest || step->work > heaviest->work))
            heaviest = step;
    }
    options->group_count = 0;
    // A CPU's work-groups are single threads.
    if (!heaviest || plan->schedule.target.family.cpu)
        return;
    int limit = CT_MIN(heaviest->kernel.max_group_size, LARGEST_GROUP);
    int least = CT_MIN(CT_MAX(limit / 4, 1), SMALLEST_GROUP);
    int smaller = ct_power_of_two_below(heaviest->group_size - 1);
    int larger = 2 * ct_power_of_two_below(heaviest->group_size);
    for (int shift = CT_MOST_GROUP_SIZES; shift >= 0; shift--) {
        const int sizes[] = {larger << shift, smaller >> shift};
        for (int i = 0; i < CT_COUNT(sizes); i++)
            if (sizes[i] >= least && sizes[i] <= limit && sizes[i] != heaviest->group_size &&
                options->group_count < CT_MOST_GROUP_SIZES)
                options->group_sizes[options->group_count++] = sizes[i];
    }
}

void ct_options_set_best(ct_options *options, const ct_choice *choice, const cleat_plan *plan,
                         double seconds) {
    if (strcmp(choice->name, options->best.name) != 0)
        list_group_sizes(options, plan);
    options->best = *choice;
    options->seconds = seconds;
    ct_options_note_time(options, choice, seconds);
}

void ct_options_note_time(ct_options *options, const ct_choice *choice, double seconds) {
    ct_option *option = find(options, choice->name);
    if (!option)
        return;
    option->tried = true;
    option->seconds = option->seconds > 0 ? fmin(option->seconds, seconds) : seconds;
}

void ct_options_note_winner(ct_options *options, const char *name) {
    ct_option *option = find(options, name);
    if (option)
        option->won_elsewhere = true;
}

// The fastest of a variant's candidates, or if none has been timed, the one that should be.
static const ct_option *leader_of(const ct_options *options, const ct_variant *variant) {
    const ct_option *leader = NULL;
    for (const ct_option *option = options->items; option < options->items + options->count;
         option++) {
        if (option->candidate.variant != variant || (option->tried && option->seconds == 0))
            continue;
        if (!leader || (option->tried != leader->tried ? option->tried
                        : option->tried                ? option->seconds < leader->seconds
                                        : option->candidate.cost < leader->candidate.cost))
            leader = option;
    }
    return leader;
}

static double first_guess(const ct_variant *variant) {
    if (variant->emit == ct_emit_clblast)
        return CLBLAST;
    return variant->propose ? NEW_VARIANT : LAST_RESORT;
}

// An estimate is trusted by half, since the search is for where it is wrong.
static double guess(const ct_options *options, const ct_option *option, const ct_option *leader) {
    const ct_candidate *own = &option->candidate, *known = &leader->candidate;
    double ratio = leader->tried ? leader->seconds / options->seconds : first_guess(own->variant);
    if (own->cost > 0 && known->cost > 0)
        ratio *= sqrt(own->cost / known->cost);
    ratio *= pow(PER_DOUBLING, ct_tile_distance(&own->tile, &known->tile));
    return option->won_elsewhere ? ratio * WON_ELSEWHERE : ratio;
}

// -1 if all have been tried.
static int likeliest(const ct_options *options, double *least) {
    const ct_option *leader = NULL;
    int found = -1;
    for (int i = 0; i < options->count; i++) {
        const ct_option *option = &options->items[i];
        if (option->tried)
            continue;
        if (!leader || leader->candidate.variant != option->candidate.variant)
            leader = leader_of(options, option->candidate.variant);
        double ratio = guess(options, option, leader ? leader : option);
        if (found < 0 || ratio < *least)
            found = i, *least = ratio;
    }
    return found;
}

double ct_options_promise(const ct_options *options) {
    double ratio = 1;
    double promise = likeliest(options, &ratio) < 0 ? 0 : 1 / (ratio * ratio);
    return options->group_count > 0 ? fmax(promise, 1) : promise;
}

// Work-group sizes need no compiling, but count only for the best candidate. So they wait for those
// that should beat it, and then take turns with the rest.
ct_choice ct_options_take(ct_options *options) {
    double ratio = 1;
    int index = likeliest(options, &ratio);
    ct_choice choice = options->best;
    bool groups_turn = index < 0 || ratio >= 1 || options->since_group >= CANDIDATES_BETWEEN_GROUPS;
    if (options->group_count > 0 && groups_turn) {
        options->since_group = 0;
        choice.group_size = options->group_sizes[--options->group_count];
        return choice;
    }
    options->since_group++;
    options->items[index].tried = true;
    memcpy(choice.name, options->items[index].candidate.name, sizeof choice.name);
    return choice;
}
