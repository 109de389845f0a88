// The harness: every candidate of every operator, in every family, against the reference.
#include "base/numbers.h"
#include "ops/operators.h"
#include "support/check.h"

#include <stdlib.h>

// One mistake in a kernel fails many cases, and the first few say enough.
enum { MOST_FAILURES = 3 };

typedef struct sweep_plan {
    const char *name;
    network_generator *generate;
    int cases, first_cases;
    bool tiny;
    const char *const *variants; // Until NULL.
} sweep_plan;

// CLEAT_TEST_SAMPLE leaves the first few, which reach every variant.
static int count_cases(const sweep_plan *plan) {
    return getenv("CLEAT_TEST_SAMPLE") ? plan->first_cases : plan->cases * random_rounds();
}

// Each case costs programs in each family. So after the first few, a case runs in three of them,
// unless CLEAT_TEST_CROSS asks for all. A turn of -1 is that of a family that runs every case.
static bool is_its_turn(const sweep_plan *plan, int index, int turn) {
    if (turn < 0 || index < plan->first_cases || getenv("CLEAT_TEST_CROSS"))
        return true;
    random_stream random = random_start(plan->name, -index);
    return random_int(&random, 0, 2) == turn % 3;
}

static void sweep_family(const sweep_plan *plan, const char *family, int turn, name_set *seen) {
    static int failures;
    cleat_context *context = watched_context_create(CLEAT_CONTEXT(.family = family));
    for (int index = 0; index < count_cases(plan); index++) {
        if (!is_its_turn(plan, index, turn))
            continue;
        network *net =
            network_draw(plan->name, plan->generate, index, (network_options){.tiny = plan->tiny});
        failures += !check_every_candidate(net, context, seen);
        network_destroy(net);
        cr_assert_lt(failures, MOST_FAILURES, "the other cases of %s were not run", plan->name);
    }
    watched_context_destroy(context);
}

// Both directions matter: the sweep must not lose a variant, nor the small set miss a new one.
static void check_variants(const sweep_plan *plan, name_set *seen) {
    name_set listed = {0};
    for (const char *const *variant = plan->variants; *variant; variant++) {
        name_set_add(&listed, *variant);
        cr_expect(name_set_has(seen, *variant), "no case of %s reached the variant %s", plan->name,
                  *variant);
    }
    // Few devices have its extension. blocks_test.c makes sure that those reach it.
    name_set_add(&listed, "sub_group");
    // Likewise only a CPU has this, as backward_conv_test.c checks.
    name_set_add(&listed, "outer_staged");
    // With a stride of 1 it may become an ordinary convolution, whose own row lists these.
    static const char *const ordinary[] = {"matvec", "first_layer", "local_tile", "register_tile"};
    for (int i = 0; i < CT_COUNT(ordinary) && plan->generate == generate_transposed_conv2d; i++)
        name_set_add(&listed, ordinary[i]);
    for (int i = 0; i < seen->names.count; i++)
        cr_expect(name_set_has(&listed, seen->names.items[i]),
                  "%s has the variant %s: add it to its row in operators.h", plan->name,
                  seen->names.items[i]);
    ct_arena_free(&listed.arena);
    ct_arena_free(&seen->arena);
}

// A profile brings its own family, which may have few of the variants.
static void sweep_families(const sweep_plan *plan, const char *const *families) {
    name_set seen = {0};
    if (under_a_profile()) {
        sweep_family(plan, NULL, -1, &seen);
        ct_arena_free(&seen.arena);
        return;
    }
    for (int turn = 0; families[turn]; turn++)
        sweep_family(plan, families[turn], turn, &seen);
    check_variants(plan, &seen);
}

static void sweep_every_family(const sweep_plan *plan) {
    const char *families[16] = {NULL};
    for (int i = 0; i < 15; i++)
        families[i] = cleat_family_name(i);
    watch_programs_with_clang();
    sweep_families(plan, families);
}

// For Oclgrind and the sanitizers. These families have every variant between them.
static void sweep_small(const sweep_plan *plan) {
    sweep_families(plan, FAMILIES("cpu", "midgard", "nvidia"));
}

#define DEFINE_TESTS(name, operands, cases, small_cases, ...)                                      \
    static const char *const name##_variants[] = {__VA_ARGS__, NULL};                              \
    Test(sweep, name) {                                                                            \
        sweep_every_family(                                                                        \
            &(sweep_plan){#name, generate_##name, cases, small_cases, false, name##_variants});    \
    }                                                                                              \
    Test(small, name) {                                                                            \
        sweep_small(&(sweep_plan){#name, generate_##name, small_cases, small_cases, true,          \
                                  name##_variants});                                               \
    }

TEST_OPERATORS(DEFINE_TESTS)
