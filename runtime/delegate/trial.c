#include "delegate/trial.h"

#include "formats/tflite/lowering.h"

#include <string.h>

cleat_status ct_compile_network(cleat_context *device, const ct_tflite_network *network,
                                const cleat_shape *input_shapes, cleat_plan **plan) {
    *plan = NULL;
    cleat_graph *graph;
    CT_TRY(cleat_graph_create(&graph));
    cleat_status status = ct_tflite_lower(network, input_shapes, graph);
    if (status == CLEAT_OK)
        status = cleat_graph_compile(device, graph, plan);
    cleat_graph_destroy(graph);
    return status;
}

bool ct_is_beyond_device(cleat_status status) {
    return status == CLEAT_ERROR_COMPILER || status == CLEAT_ERROR_UNSUPPORTED ||
           status == CLEAT_ERROR_DEVICE_MEMORY;
}

// `bytes` is what this plan and the earlier ones take together.
static cleat_status compile_beside(const ct_trials *trials, const ct_tflite_network *network,
                                   cleat_plan **plan, uint64_t *bytes) {
    CT_TRY(ct_compile_network(trials->device, network, NULL, plan));
    cleat_memory_info memory = CLEAT_MEMORY_INFO();
    CT_TRY(cleat_plan_memory(*plan, &memory));
    *bytes = trials->bytes + memory.weights + memory.scratch + memory.inputs_outputs;
    const cleat_device_info *device = cleat_context_device(trials->device);
    if (device->global_memory && *bytes > device->global_memory)
        return CT_FAIL(CLEAT_ERROR_DEVICE_MEMORY, "the partitions need %llu bytes, but %s has %llu",
                       (unsigned long long)*bytes, device->name,
                       (unsigned long long)device->global_memory);
    return CLEAT_OK;
}

cleat_status ct_trials_add(ct_trials *trials, const ct_excerpt *excerpt) {
    if (excerpt->network.outputs.count == 0)
        return CLEAT_OK;
    ct_trial *trial = CT_APPEND(&trials->arena, &trials->passed);
    if (!trial)
        return CT_NO_MEMORY();
    trial->excerpt = *excerpt;
    uint64_t bytes = 0;
    cleat_status status = compile_beside(trials, &excerpt->network, &trial->plan, &bytes);
    if (status == CLEAT_OK) {
        trials->bytes = bytes;
    } else {
        cleat_plan_destroy(trial->plan);
        trials->passed.count--;
    }
    return status;
}

// ---- Finding the operator at fault ----

// Keeps the first `count` operators, the inputs that they read, and the results that matter later.
static cleat_status shorten(const ct_excerpt *excerpt, const bool *early, int count,
                            ct_arena *arena, ct_tflite_network *part) {
    const ct_tflite_network *whole = &excerpt->network;
    bool *read = CT_NEW(arena, bool, whole->tensor_count);
    bool *read_later = CT_NEW(arena, bool, whole->tensor_count);
    bool *leaving = CT_NEW(arena, bool, whole->tensor_count);
    int *inputs = CT_NEW(arena, int, whole->inputs.count);
    int *outputs = CT_NEW(arena, int, whole->tensor_count);
    if (!read || !read_later || !leaving || !inputs || !outputs)
        return CT_NO_MEMORY();
    for (int i = 0; i < whole->operator_count; i++)
        ct_mark_tensors(whole->operators[i].inputs, i < count ? read : read_later);
    ct_mark_tensors(whole->outputs, leaving);

    *part = *whole;
    part->operator_count = count;
    part->inputs = (ct_tflite_ints){inputs, 0};
    part->outputs = (ct_tflite_ints){outputs, 0};
    for (int i = 0; i < whole->inputs.count; i++)
        if (read[whole->inputs.items[i]])
            inputs[part->inputs.count++] = whole->inputs.items[i];
    for (int i = 0; i < count; i++)
        for (int j = 0; j < whole->operators[i].outputs.count; j++) {
            int index = whole->operators[i].outputs.items[j];
            if (index == CT_TFLITE_ABSENT ||
                !(leaving[index] || (read_later[index] && !early[excerpt->origins[i]])))
                continue;
            outputs[part->outputs.count++] = index;
            leaving[index] = read_later[index] = false;
        }
    return CLEAT_OK;
}

static cleat_status try_beginning(const ct_trials *trials, const ct_excerpt *excerpt,
                                  const bool *early, int count) {
    ct_arena scratch = {0};
    ct_tflite_network part;
    cleat_plan *plan = NULL;
    uint64_t bytes;
    cleat_status status = shorten(excerpt, early, count, &scratch, &part);
    if (status == CLEAT_OK && part.outputs.count > 0)
        status = compile_beside(trials, &part, &plan, &bytes);
    cleat_plan_destroy(plan);
    ct_arena_free(&scratch);
    return status;
}

cleat_status ct_trials_find_fault(const ct_trials *trials, const ct_excerpt *excerpt,
                                  const bool *early, int *culprit) {
    int passing = 0, failing = excerpt->network.operator_count;
    while (failing - passing > 1) {
        int middle = passing + (failing - passing) / 2;
        cleat_status status = try_beginning(trials, excerpt, early, middle);
        if (status == CLEAT_ERROR_HOST_MEMORY)
            return status;
        if (ct_is_beyond_device(status))
            failing = middle;
        else
            passing = middle;
    }
    *culprit = excerpt->origins[passing];
    return CLEAT_OK;
}

// ---- Handing over ----

static bool same_ints(ct_tflite_ints a, ct_tflite_ints b) {
    return a.count == b.count &&
           (a.count == 0 || memcmp(a.items, b.items, (size_t)a.count * sizeof(int)) == 0);
}

static bool same_excerpt(const ct_excerpt *a, const ct_excerpt *b) {
    return same_ints((ct_tflite_ints){a->origins, a->network.operator_count},
                     (ct_tflite_ints){b->origins, b->network.operator_count}) &&
           same_ints(a->network.inputs, b->network.inputs) &&
           same_ints(a->network.outputs, b->network.outputs);
}

cleat_plan *ct_trials_take(ct_trials *trials, const ct_excerpt *excerpt) {
    for (int i = 0; i < trials->passed.count; i++) {
        ct_trial *trial = &trials->passed.items[i];
        if (same_excerpt(&trial->excerpt, excerpt)) {
            cleat_plan *plan = trial->plan;
            trial->plan = NULL;
            return plan;
        }
    }
    return NULL;
}

void ct_trials_clear(ct_trials *trials) {
    for (int i = 0; i < trials->passed.count; i++)
        cleat_plan_destroy(trials->passed.items[i].plan);
    ct_arena_free(&trials->arena);
    *trials = (ct_trials){.device = trials->device};
}
