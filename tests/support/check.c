#include "support/check.h"

#include "base/text.h"
#include "support/compare.h"
#include "support/elements.h"
#include "support/view.h"

#include <stdio.h>
#include <string.h>

// Longer than a row of any tile, and a multiple of 4 but of no wider vector.
enum { GUARD = 260 };
enum { MAX_TENSORS = 32 };

cleat_context *network_context_create(const network *net, const char *family) {
    return watched_context_create(
        CLEAT_CONTEXT(.family = family, .precision = net->options.typing.precision));
}

cleat_plan *checked_plan_create(const network *net, cleat_context *context) {
    cleat_plan *plan;
    cr_assert_eq(network_compile(net, context, &plan), CLEAT_OK, "family %s: %s\n%s",
                 cleat_context_family(context), cleat_last_error(), net->story);
    cr_assert_eq(cleat_plan_input_count(plan), net->inputs.count, "%s", net->story);
    cr_assert_eq(cleat_plan_output_count(plan), net->outputs.count, "%s", net->story);
    return plan;
}

// The views of one side of a run.
typedef struct bound_views {
    const network_values *values;
    guarded_view views[MAX_TENSORS];
    cleat_tensor *tensors[MAX_TENSORS];
} bound_views;

static void bind_views(bound_views *bound, cleat_context *context, const network_values *values,
                       bool filled, int guard) {
    cr_assert_leq(values->count, MAX_TENSORS);
    bound->values = values;
    for (int i = 0; i < values->count; i++) {
        const network_value *value = &values->items[i];
        bound->views[i] =
            guarded_view_create(context, &value->desc, filled ? &value->expected : NULL, guard);
        bound->tensors[i] = bound->views[i].tensor;
    }
}

static void release_views(bound_views *bound) {
    for (int i = 0; i < bound->values->count; i++)
        guarded_view_destroy(&bound->views[i]);
}

// `skipped` is the index of a view to leave out, or -1.
static const char *views_fault(const bound_views *bound, const char *side, int skipped) {
    static char text[2000];
    for (int i = 0; i < bound->values->count; i++) {
        const reference_tensor *expected = &bound->values->items[i].expected;
        const char *fault = i == skipped ? NULL : guarded_view_fault(&bound->views[i], expected);
        if (fault) {
            snprintf(text, sizeof text, "%s %d: %s", side, i, fault);
            return text;
        }
    }
    return NULL;
}

const char *run_fault(const network *net, cleat_context *context, cleat_plan *plan, int guard) {
    for (int i = 0; i < net->outputs.count && !net->constant_result; i++)
        if (constant_would_match(&net->outputs.items[i].expected))
            return "a constant would pass for an output, so the case proves nothing";

    bound_views inputs = {0}, outputs = {0};
    bind_views(&inputs, context, &net->inputs, true, guard);
    bind_views(&outputs, context, &net->outputs, false, guard);
    int overwritten = net->inputs.count - 1;
    while (overwritten >= 0 && net->inputs.items[overwritten].id != net->overwritten)
        overwritten--;
    bound_views results = outputs;
    if (overwritten >= 0) {
        results.views[0] = inputs.views[overwritten];
        results.tensors[0] = inputs.tensors[overwritten];
    }

    cr_assert_eq(cleat_plan_run(plan, inputs.tensors, results.tensors), CLEAT_OK,
                 "family %s: %s\n%s", cleat_context_family(context), cleat_last_error(),
                 net->story);
    const char *fault = views_fault(&results, "output", -1);
    if (!fault)
        fault = views_fault(&inputs, "input", overwritten);
    release_views(&inputs);
    release_views(&outputs);
    return fault;
}

typedef struct layer_list {
    char text[1000];
} layer_list;

static layer_list list_layers(const cleat_plan *plan, bool with_variants) {
    layer_list list = {""};
    for (int i = 0; i < cleat_plan_layer_count(plan); i++) {
        const cleat_layer_info *layer = cleat_plan_layer(plan, i);
        ct_append(list.text, sizeof list.text, "%s%s", i ? " " : "", layer->op);
        if (with_variants)
            ct_append(list.text, sizeof list.text, " (%s)", layer->variant);
    }
    return list;
}

bool check_plan(const network *net, cleat_context *context, cleat_plan *plan) {
    const char *fault = run_fault(net, context, plan, GUARD);
    if (!fault)
        fault = run_fault(net, context, plan, 0);
    cr_expect_null(fault, "%s\n  family %s: %s\n%s", fault, cleat_context_family(context),
                   list_layers(plan, true).text, net->story);
    return !fault;
}

bool check_candidate(const network *net, cleat_context *context, const char *name) {
    int oversized_before = count_oversized_kernels();
    MUST(cleat_context_prefer_variant(context, name));
    cleat_plan *plan = checked_plan_create(net, context);
    MUST(cleat_context_prefer_variant(context, NULL));

    bool used = false;
    for (int i = 0; i < cleat_plan_layer_count(plan); i++)
        used = used || strcmp(cleat_plan_layer(plan, i)->variant, name) == 0;
    if (!used && count_oversized_kernels() > oversized_before) {
        static name_set reported;
        if (name_set_add(&reported, name))
            cr_log_warn("%s is not tested: this driver allows it too small a work-group", name);
        cleat_plan_destroy(plan);
        return true;
    }
    cr_expect(used, "family %s lists %s, but asking for it gives %s\n%s",
              cleat_context_family(context), name, list_layers(plan, true).text, net->story);
    bool right = used && check_plan(net, context, plan);
    cleat_plan_destroy(plan);
    return right;
}

bool check_every_candidate(const network *net, cleat_context *context, name_set *variants) {
    cleat_plan *plan = checked_plan_create(net, context);
    bool right = check_plan(net, context, plan);

    name_set tried = {0};
    for (int i = 0; i < cleat_plan_layer_count(plan); i++) {
        const cleat_layer_info *layer = cleat_plan_layer(plan, i);
        for (int j = 0; j < layer->candidate_count; j++) {
            const char *name = layer->candidates[j];
            char variant[64];
            snprintf(variant, sizeof variant, "%.*s", (int)strcspn(name, "/"), name);
            name_set_add(variants, variant);
            if (right && name_set_add(&tried, name))
                right = check_candidate(net, context, name);
        }
    }
    ct_arena_free(&tried.arena);
    cleat_plan_destroy(plan);
    return right;
}

static bool has_layers(const network *net, const char *family, const cleat_plan *plan,
                       const char *layers) {
    layer_list actual = list_layers(plan, false);
    bool right = !layers || strcmp(actual.text, layers) == 0;
    cr_expect(right, "family %s makes the layers \"%s\", not \"%s\"\n%s", family, actual.text,
              layers, net->story);
    return right;
}

bool check_family(const network *net, const char *family, const char *layers) {
    cleat_context *context = network_context_create(net, family);
    cleat_plan *plan = checked_plan_create(net, context);
    bool right = has_layers(net, family, plan, layers);
    right = check_plan(net, context, plan) && right;
    cleat_plan_destroy(plan);
    watched_context_destroy(context);
    return right;
}

void check_and_destroy(network *net, const char *layers) {
    bool right = true;
    for (int i = 0; right && cleat_family_name(i); i++)
        right = check_family(net, cleat_family_name(i), layers);
    network_destroy(net);
}

static void *room_for(network *net, const reference_tensor *tensor) {
    void *data = CT_NEW(&net->arena, int64_t, tensor->count);
    cr_assert_not_null(data);
    return data;
}

cleat_status try_from_host(network *net, cleat_plan *plan, const void **first_output) {
    const void *inputs[MAX_TENSORS] = {NULL};
    void *outputs[MAX_TENSORS] = {NULL};
    cr_assert(net->inputs.count <= MAX_TENSORS && net->outputs.count <= MAX_TENSORS);
    for (int i = 0; i < net->inputs.count; i++)
        inputs[i] = elements_of(&net->arena, &net->inputs.items[i].expected);
    for (int i = 0; i < net->outputs.count; i++)
        outputs[i] = room_for(net, &net->outputs.items[i].expected);
    *first_output = outputs[0];
    return cleat_plan_run_host(plan, inputs, outputs);
}

const void *run_from_host(network *net, cleat_plan *plan) {
    const void *output;
    MUST(try_from_host(net, plan, &output));
    return output;
}

static const void *first_output_in(network *net, const char *family, const char *layers,
                                   int *layer_count) {
    cleat_context *context = network_context_create(net, family);
    cleat_plan *plan = checked_plan_create(net, context);
    has_layers(net, family, plan, layers);
    if (layers)
        check_plan(net, context, plan);
    const void *output = run_from_host(net, plan);
    *layer_count = cleat_plan_layer_count(plan);
    cleat_plan_destroy(plan);
    watched_context_destroy(context);
    return output;
}

void check_same_as_unfused(network *net, const char *const *families, const char *layers,
                           operand_list between) {
    CT_LIST(const void *) fused = {0};
    int fewer = 0, more = 0;
    for (; *families; families++) {
        const void **output = CT_APPEND(&net->arena, &fused);
        cr_assert_not_null(output);
        *output = first_output_in(net, *families, layers, &fewer);
    }
    for (int i = 0; i < count_operands(&between); i++)
        network_output(net, between.at[i], LAYOUT_DENSE);
    const void *unfused = first_output_in(net, "generic", NULL, &more);
    cr_expect_gt(more, fewer, "nothing was fused in\n%s", net->story);
    const reference_tensor *result = &net->outputs.items[0].expected;
    size_t bytes = (size_t)result->count * cleat_dtype_size(result->type.dtype);
    for (int i = 0; i < fused.count; i++)
        cr_expect(memcmp(fused.items[i], unfused, bytes) == 0,
                  "fusion changes the result in family %s\n%s", families[i - fused.count],
                  net->story);
    network_destroy(net);
}

cleat_memory_info plan_memory(const cleat_plan *plan) {
    cleat_memory_info memory = CLEAT_MEMORY_INFO();
    MUST(cleat_plan_memory(plan, &memory));
    return memory;
}
