#include "train/harness.h"

#include "base/numbers.h"
#include "base/system.h"
#include "graph/graph.h"
#include "support/compare.h"
#include "support/elements.h"
#include "train/differences.h"

#include <cleat/train.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>

enum { USUAL_PROBES = 256, MOST_DRAWS = 6, MOST_FAILURES = 3, DIRECTIONS = 4 };

// ---- Turning a network round ----

typedef struct gradient_case {
    network *net;
    cleat_value output;
    differentiated is;
    // For each operand: what rounding may cost any one element of its gradient.
    double rounding[MAX_OPERANDS];
    bool telling; // No constant would pass for a gradient.
    bool settled; // Every element has an expected value.
} gradient_case;

static bool is_result(const network *net, cleat_value id) {
    for (int i = 0; i < net->nodes.count; i++)
        if (net->nodes.items[i].output == id)
            return true;
    return false;
}

// A primitive's case becomes a graph's. An operand of NaNs is one that must not be read.
static void list_operands(gradient_case *c) {
    network *net = c->net;
    int count = 0;
    net->primitive = false;
    net->overwritten = CLEAT_NO_VALUE;
    net->inputs.count = 0;
    for (int i = 0; i < net->values.count; i++) {
        const network_value *value = &net->values.items[i];
        if (is_result(net, value->id))
            continue;
        if (!value->desc.data)
            *(network_value *)CT_APPEND(&net->arena, &net->inputs) = *value;
        bool unread = value->expected.count > 0 && isnan(value->expected.cells->value);
        if (value->desc.dtype == CLEAT_FLOAT32 && !unread) {
            cr_assert_lt(count, MAX_OPERANDS - 1, "too many operands in\n%s", net->story);
            c->is.operands.at[count++] = value->id;
        }
    }
}

// A gradient is a sum of slopes times weights. Beside that sum's rounding, each slope may be the
// small difference of terms as large as the largest. An element that is not probed may be anything.
static reference_tensor expect_gradient(gradient_case *c, int operand, int probes) {
    network *net = c->net;
    slope_question question = {net, c->output, c->is.output_gradient, c->is.operands.at[operand]};
    reference_tensor gradient = reference_zeros(&net->arena, network_shape(net, question.operand));
    double largest = 0, worst_sum = 0;
    for (int i = 0; i < gradient.count; i++) {
        gradient.cells[i].error = INFINITY;
        if (random_int(&net->random, 0, gradient.count - i - 1) >= probes) {
            c->settled = false;
            continue;
        }
        probes--;
        slope found = slope_along_element(&question, i);
        double of_sum = (double)FLT_EPSILON * found.terms * found.magnitude;
        gradient.cells[i] = reference_near(found.value, found.doubt + of_sum);
        largest = fmax(largest, found.magnitude);
        worst_sum = fmax(worst_sum, of_sum);
    }
    double of_slopes = 4 * REFERENCE_FUNCTION_ERROR * largest;
    for (int i = 0; i < gradient.count; i++)
        gradient.cells[i].error += of_slopes;
    c->rounding[operand] = worst_sum + of_slopes;
    c->telling = c->telling && !constant_would_match(&gradient);
    return gradient;
}

static gradient_case turn_round(network *net, int probes) {
    cr_assert_eq(net->outputs.count, 1, "a gradient needs one output, unlike\n%s", net->story);
    gradient_case c = {net, net->outputs.items->id, .telling = true, .settled = true};
    list_operands(&c);
    c.is.output_gradient =
        network_operand(net, (operand_spec){network_shape(net, c.output),
                                            .layout = network_any_layout(net), .type = F32});
    int count = count_operands(&c.is.operands);
    cleat_value gradients[MAX_OPERANDS];
    cr_assert_eq(cleat_graph_gradients(net->graph, c.output, c.is.output_gradient, c.is.operands.at,
                                       count, gradients),
                 CLEAT_OK, "%s\n%s", cleat_last_error(), net->story);
    net->outputs.count = net->graph->outputs.count = 0;
    for (int i = 0; i < count; i++) {
        // A gradient may be a value that is there already, so it is listed only for a moment.
        network_value gradient = {gradients[i], *cleat_graph_value(net->graph, gradients[i]),
                                  expect_gradient(&c, i, probes)};
        network_note(net, "the gradient of %d follows", c.is.operands.at[i]);
        cr_assert(gradient.desc.dtype == CLEAT_FLOAT32 &&
                      ct_same_shape(&gradient.desc.shape, &gradient.expected.shape),
                  "it is %s in\n%s", CT_SHAPE_TEXT(&gradient.desc.shape), net->story);
        *(network_value *)CT_APPEND(&net->arena, &net->values) = gradient;
        network_output(net, gradient.id, network_any_layout(net));
        net->values.count--;
    }
    net->constant_result = !c.telling;
    return c;
}

differentiated network_differentiate(network *net) {
    gradient_case c = turn_round(net, INT_MAX);
    cr_assert(c.telling, "a constant would pass for a gradient of\n%s", net->story);
    return c.is;
}

// ---- The elements that have no difference of their own ----

// Differences along random directions weigh all the elements at once.
static void check_directions(gradient_case *c, int operand, const float *actual) {
    network *net = c->net;
    slope_question question = {net, c->output, c->is.output_gradient, c->is.operands.at[operand]};
    int count = net->outputs.items[operand].expected.count;
    int *signs = CT_NEW(&net->arena, int, count);
    for (int turn = 0; turn < DIRECTIONS; turn++) {
        double sum = 0;
        for (int i = 0; i < count; i++) {
            signs[i] = random_one_in(&net->random, 2) ? 1 : -1;
            sum += (double)signs[i] * actual[i];
        }
        slope found = slope_along_signs(&question, signs);
        double allowed = found.doubt + sqrt(count) * c->rounding[operand];
        cr_assert(fabs(sum - found.value) <= allowed,
                  "along a direction, output %d is %.9g, not %.9g within %.3g\n%s", operand, sum,
                  found.value, allowed, net->story);
    }
}

// Once a first result has passed those, the later ones are held against it.
static void settle(gradient_case *c, cleat_context *context) {
    network *net = c->net;
    const void *inputs[MAX_OPERANDS + 1] = {NULL};
    void *outputs[MAX_OPERANDS] = {NULL};
    cr_assert_leq(net->inputs.count, CT_COUNT(inputs));
    for (int i = 0; i < net->inputs.count; i++)
        inputs[i] = elements_of(&net->arena, &net->inputs.items[i].expected);
    for (int i = 0; i < net->outputs.count; i++)
        outputs[i] = CT_NEW(&net->arena, float, net->outputs.items[i].expected.count);
    cleat_plan *plan = checked_plan_create(net, context);
    MUST(cleat_plan_run_host(plan, inputs, outputs));
    cleat_plan_destroy(plan);
    for (int i = 0; i < net->outputs.count; i++) {
        const float *actual = outputs[i];
        const reference_tensor *expected = &net->outputs.items[i].expected;
        check_directions(c, i, actual);
        for (int j = 0; j < expected->count; j++)
            if (isinf(expected->cells[j].error))
                expected->cells[j] = reference_near(actual[j], 2 * c->rounding[i]);
    }
    c->settled = true;
}

// ---- Rows ----

// Some cases can only give a constant, such as the gradient of a sum of everything.
static gradient_case draw_case(const gradient_row *row, int index, bool tiny) {
    for (int draws = 1;; draws++) {
        char name[100];
        snprintf(name, sizeof name, "draw %d for the gradient of %s", draws, row->name);
        network *net = network_draw(name, row->generate, index, (network_options){.tiny = tiny});
        gradient_case c = turn_round(net, row->probes ? row->probes : USUAL_PROBES);
        if (c.telling || draws == MOST_DRAWS)
            return c;
        network_destroy(net);
    }
}

static bool check_case(gradient_case *c, cleat_context *context, bool candidates, name_set *seen) {
    if (!c->settled)
        settle(c, context);
    if (candidates)
        return check_every_candidate(c->net, context, seen);
    cleat_plan *plan = checked_plan_create(c->net, context);
    bool right = check_plan(c->net, context, plan);
    cleat_plan_destroy(plan);
    return right;
}

typedef struct row_run {
    const gradient_row *row;
    int count;
    bool tiny, candidates;
    bool crossed; // Otherwise the families take the cases in turn.
    const char *const *families;
    int family_count;
} row_run;

static void run_row(const row_run *run) {
    const gradient_row *row = run->row;
    name_set seen = {0};
    gradient_case *cases = CT_NEW(&seen.arena, gradient_case, run->count);
    int telling = 0, failures = 0;
    for (int i = 0; i < run->count; i++) {
        cases[i] = draw_case(row, i, run->tiny);
        telling += cases[i].telling;
    }
    cr_assert_geq(3 * telling, 2 * run->count, "a constant passes for %d of the %d cases of %s",
                  run->count - telling, run->count, row->name);
    for (int family = 0; family < run->family_count; family++) {
        cleat_context *context =
            watched_context_create(CLEAT_CONTEXT(.family = run->families[family]));
        for (int i = 0; i < run->count; i++) {
            if (run->crossed || i % run->family_count == family)
                failures += !check_case(&cases[i], context, run->candidates, &seen);
            cr_assert_lt(failures, MOST_FAILURES, "the other cases of %s were not run", row->name);
        }
        watched_context_destroy(context);
    }
    cr_expect(!row->variant || name_set_has(&seen, row->variant), "no case of %s reached %s",
              row->name, row->variant);
    for (int i = 0; i < run->count; i++)
        network_destroy(cases[i].net);
    ct_arena_free(&seen.arena);
}

void check_gradients(const gradient_row *row) {
    char setting[8];
    const char *families[16];
    bool crossed = ct_environment("CLEAT_TEST_CROSS", setting, sizeof setting);
    row_run run = {row,
                   row->cases * random_rounds(),
                   !row->large,
                   crossed || row->candidates || row->variant,
                   crossed,
                   families,
                   0};
    // Each row and seed starts its turns with another family.
    int total = 0;
    while (cleat_family_name(total))
        total++;
    cr_assert_leq(total, CT_COUNT(families));
    random_stream random = random_start(row->name, 0);
    int first = random_int(&random, 0, total - 1);
    run.family_count = crossed ? total : CT_MIN(total, run.count);
    for (int i = 0; i < total; i++)
        families[i] = cleat_family_name((first + i) % total);
    watch_programs_with_clang();
    run_row(&run);
}

void check_small_gradients(const gradient_row *row) {
    static const char *const families[] = {"cpu", "midgard", "nvidia"};
    cr_assert_gt(row->small, 0, "the row %s has no small cases", row->name);
    run_row(&(row_run){row, row->small, true, true, true, families, CT_COUNT(families)});
}
