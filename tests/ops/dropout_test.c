// Dropout's choices look like independent draws. The sweep shows that all devices make the same.
#include "base/numbers.h"
#include "reference/reference.h"
#include "support/context.h"

#include <math.h>

enum { SIDE = 256, COUNT = SIDE * SIDE };

static cleat_context *context;

static void start(void) {
    context = watched_context_create(CLEAT_CONTEXT(.family = "generic"));
}

static void finish(void) {
    watched_context_destroy(context);
}

TestSuite(dropout, .init = start, .fini = finish);

// Drops ones.
static void draw(cleat_dropout_desc desc, int32_t counter, float *result) {
    static float ones[COUNT];
    for (int i = 0; i < COUNT; i++)
        ones[i] = 1;
    cleat_plan *plan;
    MUST(cleat_dropout_create(context, &desc, &CLEAT_TENSOR(.shape = CLEAT_SHAPE(SIDE, SIDE)),
                              &CLEAT_TENSOR(.dtype = CLEAT_INT32), &plan));
    MUST(cleat_plan_run_host(plan, (const void *[]){ones, &counter}, (void *[]){result}));
    cleat_plan_destroy(plan);
}

// Within five standard deviations.
static bool is_likely(int hits, int trials, double chance) {
    return fabs(hits - trials * chance) <= 5 * sqrt(trials * chance * (1 - chance));
}

// Whether choices at the rate of one half agree as often as not, `lag` elements apart.
static bool are_unrelated(const float *a, const float *b, int lag) {
    int same = 0;
    for (int i = lag; i < COUNT; i++)
        same += a[i] == b[i - lag];
    return is_likely(same, COUNT - lag, 0.5);
}

static float first[COUNT], second[COUNT];

Test(dropout, the_generator_gives_its_published_answer) {
    uint32_t words[] = {0x243f6a88, 0x85a308d3};
    reference_threefry((const uint32_t[]){0x13198a2e, 0x03707344}, words);
    cr_expect(words[0] == 0xba3e4725 && words[1] == 0xf27d669e, "%08x %08x", words[0], words[1]);
}

Test(dropout, drops_at_its_rate) {
    static const float rates[] = {0, 0.01f, 0.25f, 0.5f, 0.99f};
    for (int i = 0; i < CT_COUNT(rates); i++) {
        draw(CLEAT_DROPOUT(.rate = rates[i]), i, first);
        int dropped = 0;
        for (int j = 0; j < COUNT; j++)
            dropped += first[j] == 0;
        cr_expect(is_likely(dropped, COUNT, rates[i]), "the rate %g drops %d", rates[i], dropped);
    }
}

Test(dropout, neighbours_are_unrelated) {
    draw(CLEAT_DROPOUT(.rate = 0.5f), 0, first);
    for (int lag = 1; lag <= COUNT / 2; lag = lag < 32 ? lag + 1 : 2 * lag)
        cr_expect(are_unrelated(first, first, lag), "elements %d apart", lag);
}

// A generator that added these to the index would only shift its choices along.
Test(dropout, neighbouring_seeds_and_counters_are_unrelated) {
    static const struct {
        uint64_t seed;
        int32_t counter;
    } others[] = {{1, 0},  {2, 0}, {UINT64_C(1) << 32, 0}, {UINT64_C(1) << 63, 0}, {0, 1},
                  {0, -1}, {1, 1}, {UINT64_C(1) << 32, -1}};
    draw(CLEAT_DROPOUT(.rate = 0.5f), 0, first);
    for (int i = 0; i < CT_COUNT(others); i++) {
        draw(CLEAT_DROPOUT(.rate = 0.5f, .seed = others[i].seed), others[i].counter, second);
        for (int lag = 0; lag <= 2; lag++)
            cr_expect(are_unrelated(first, second, lag) && are_unrelated(second, first, lag),
                      "case %d, %d apart", i, lag);
    }
}

Test(dropout, a_shared_axis_has_one_choice) {
    for (int axis = 0; axis < 2; axis++) {
        draw(CLEAT_DROPOUT(.rate = 0.5f, .shared_axes = {axis == 0, axis == 1}), 0, first);
        int dropped = 0, strays = 0;
        for (int i = 0; i < COUNT; i++) {
            strays += first[i] != first[axis == 0 ? i % SIDE : i - i % SIDE];
            dropped += first[i] == 0;
        }
        cr_expect(strays == 0 && is_likely(dropped / SIDE, SIDE, 0.5), "axis %d", axis);
    }
}
