// How the tuner spends its time. tests/python/test_tune.py covers what it finds.
#include "device/workload.h"

#include "base/text.h"
#include "support/context.h"
#include "tune/duel.h"
#include "tune/options.h"

RIG_SUITE(tuner);

// ---- The order of trials ----

static void propose_nothing(const ct_schedule *schedule, const ct_problem *problem,
                            ct_candidates *list) {
    (void)schedule, (void)problem, (void)list;
}

static const ct_variant variants[] = {{"a", propose_nothing, NULL}, {"b", propose_nothing, NULL}};

// Two variants of tiles with 1 to 16 rows. Only the second has estimates, which favour 4.
static ct_options two_variants(void) {
    ct_candidates list = {.arena = &rig_arena};
    for (list.variant = variants; list.variant < variants + CT_COUNT(variants); list.variant++)
        for (int rows = 1; rows <= 16; rows *= 2)
            ct_offer(&list, &(ct_tile){.rows = rows},
                     list.variant == variants ? 0 : 10 + abs(rows - 4), "%d", rows);
    ct_options options;
    ASSERT_OK(ct_options_create(&rig_arena, &list, &options));
    return options;
}

// Takes every choice, with variant b three times as slow as the best, and lists them.
static const char *take_all(ct_options *options) {
    static char text[512];
    while (ct_options_promise(options) > 0) {
        ct_choice choice = ct_options_take(options);
        ct_options_note_time(options, &choice, choice.name[0] == 'b' ? 3 : 1.5);
        ct_append(text, sizeof text, "%s%s", *text ? " " : "", choice.name);
        if (choice.group_size)
            ct_append(text, sizeof text, ":%d", choice.group_size);
    }
    return text;
}

Test(tuner, tries_each_variant_then_neighbours_of_the_best_and_a_slow_variant_last) {
    ct_options options = two_variants();
    ct_options_set_best(&options, &(ct_choice){.name = "a/16"}, &(cleat_plan){0}, 1);
    cr_assert_str_eq(take_all(&options), "b/4 a/8 a/4 a/2 a/1 b/2 b/8 b/1 b/16");
}

Test(tuner, tries_a_winner_from_elsewhere_and_then_each_other_group_size_that_the_kernel_allows) {
    ct_step step = {.group_size = 64, .kernel.max_group_size = 192};
    ct_options options = two_variants();
    ct_options_set_best(&options, &(ct_choice){.name = "a/16"},
                        &(cleat_plan){.schedule.steps = {&step, 1, 1}}, 1);
    ct_options_note_winner(&options, "a/8");
    ASSERT_HAS(take_all(&options), "a/8 b/4 a/16:32 a/16:128 a/16:16 a/4");
}

// ---- Duels ----

static bool count_down(void *rounds) {
    return (*(int *)rounds)-- > 0;
}

// A duel in which the imitation slows down one side. The referee allows `rounds`, and what is left
// of them comes back.
static ct_verdict duel(bool slow_challenger, int *rounds) {
    rig_imitate(NULL);
    workload *work = workload_product();
    cleat_context *contexts[2];
    cleat_plan *plans[2];
    setenv("FAKECL_SLOW_KERNELS", "product_generic", 1);
    for (int side = 0; side < 2; side++) {
        contexts[side] = rig_context("midgard");
        if (side == slow_challenger)
            ASSERT_OK(cleat_context_prefer_variant(contexts[side], "generic"));
        plans[side] = workload_plan(work, contexts[side]);
        ASSERT_OK(workload_run(work, plans[side]));
    }
    ct_verdict verdict;
    ASSERT_OK(ct_duel(plans[0], plans[1], &(ct_referee){count_down, rounds}, &verdict));
    for (int side = 0; side < 2; side++) {
        cleat_plan_destroy(plans[side]);
        cleat_context_destroy(contexts[side]);
    }
    return verdict;
}

Test(tuner, a_hopeless_challenger_is_dropped_early) {
    int rounds = 15;
    cr_assert_not(duel(true, &rounds).wins);
    cr_assert_geq(rounds, 10);
}

Test(tuner, a_duel_that_is_stopped_has_no_winner) {
    int rounds = 3;
    cr_assert_not(duel(false, &rounds).wins);
    cr_assert_lt(rounds, 0, "it did not go on until it was stopped");
}
