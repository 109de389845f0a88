#include "formats/tflite/walk.h"

#include "base/numbers.h"
#include "base/shape.h"
#include "formats/tflite/constants.h"
#include "formats/tflite/int16_functions.h"
#include "formats/tflite/obstacles.h"
#include "formats/tflite/step.h"
#include "graph/graph.h"

cleat_status ct_tflite_begin_walk(ct_tflite_walk *walk, const ct_tflite_network *network,
                                  cleat_graph *graph) {
    *walk = (ct_tflite_walk){.network = network,
                             .graph = graph,
                             .allowance = ct_tflite_full_allowance(network->stored_bytes)};
    walk->states = CT_NEW(&walk->scratch, ct_tflite_tensor_state, network->tensor_count);
    return walk->states ? CLEAT_OK : CT_NO_MEMORY();
}

// ---- Tensors ----

cleat_status ct_tflite_supply(ct_tflite_walk *walk, int index) {
    const ct_tflite_tensor *tensor = &walk->network->tensors[index];
    ct_tflite_tensor_state *state = &walk->states[index];
    if (state->supplied || state->value != CLEAT_NO_VALUE || (tensor->data && !tensor->variable))
        return CT_TFLITE_WRONG("tensor %d \"%s\" gets its contents from two places", index,
                               tensor->name);
    state->supplied = true;
    return CLEAT_OK;
}

cleat_status ct_tflite_add_input(ct_tflite_walk *walk, int index, const cleat_shape *shape) {
    cleat_tensor_desc desc;
    CT_TRY(ct_tflite_describe_value(&walk->network->tensors[index], shape, &desc));
    return cleat_graph_input(walk->graph, &desc, &walk->states[index].value);
}

static cleat_status make_value(ct_tflite_walk *walk, int index) {
    const ct_tflite_tensor *tensor = &walk->network->tensors[index];
    ct_tflite_tensor_state *state = &walk->states[index];
    if ((state->supplied || tensor->variable) && tensor->channel_count > 1)
        return CT_TFLITE_LACKING(CT_TFLITE_MISPLACED_SCALES);
    if (state->supplied)
        return ct_tflite_add_input(walk, index, NULL);
    if (tensor->variable) {
        cleat_tensor_desc desc;
        CT_TRY(ct_tflite_describe_value(tensor, NULL, &desc));
        CT_TRY(cleat_graph_state(walk->graph, &desc, &state->state));
        state->value = state->state;
        return CLEAT_OK;
    }
    if (ct_tflite_is_constant(tensor))
        return ct_tflite_add_constant(walk->graph, &walk->allowance, tensor, &state->value);
    return CT_TFLITE_WRONG("tensor %d \"%s\" has no data, and no earlier operator makes it", index,
                           tensor->name);
}

static cleat_status find_value(ct_tflite_walk *walk, int index, bool may_stay_packed,
                               cleat_value *value) {
    if (walk->states[index].value == CLEAT_NO_VALUE)
        CT_TRY(make_value(walk, index));
    *value = walk->states[index].value;
    if (!walk->states[index].still_packed || may_stay_packed)
        return CLEAT_OK;
    return ct_tflite_conform(walk->graph, &walk->network->tensors[index], value);
}

cleat_status ct_tflite_find_value(ct_tflite_walk *walk, int index, cleat_value *value) {
    CT_TRY(find_value(walk, index, false, value));
    return ct_tflite_conform(walk->graph, &walk->network->tensors[index], value);
}

// ---- Operators ----

cleat_status ct_tflite_supply_results(ct_tflite_walk *walk, const ct_tflite_operator *op) {
    for (int i = 0; i < op->outputs.count; i++)
        if (op->outputs.items[i] != CT_TFLITE_ABSENT)
            CT_TRY(ct_tflite_supply(walk, op->outputs.items[i]));
    return CLEAT_OK;
}

static cleat_status check_operand_counts(const ct_tflite_operator *op,
                                         const ct_tflite_signature *signature) {
    if (op->inputs.count < signature->required_inputs || op->inputs.count > signature->most_inputs)
        return CT_TFLITE_WRONG("it cannot have %d inputs", op->inputs.count);
    if (signature->outputs == CT_TFLITE_MANY ? op->outputs.count == 0
                                             : op->outputs.count != signature->outputs)
        return CT_TFLITE_WRONG("it cannot have %d outputs", op->outputs.count);
    int required =
        signature->most_inputs == CT_TFLITE_MANY ? op->inputs.count : signature->required_inputs;
    for (int i = 0; i < required; i++)
        if (op->inputs.items[i] == CT_TFLITE_ABSENT)
            return CT_TFLITE_WRONG("its input %d is missing", i);
    for (int i = 0; i < op->outputs.count; i++)
        if (op->outputs.items[i] == CT_TFLITE_ABSENT)
            return CT_TFLITE_WRONG("its output %d is missing", i);
    return CLEAT_OK;
}

static const ct_tflite_tensor **list_tensors(const ct_tflite_walk *walk, ct_arena *arena,
                                             ct_tflite_ints indices, int slots) {
    const ct_tflite_tensor **tensors = CT_NEW(arena, const ct_tflite_tensor *, slots);
    for (int i = 0; tensors && i < indices.count; i++)
        if (indices.items[i] != CT_TFLITE_ABSENT)
            tensors[i] = &walk->network->tensors[indices.items[i]];
    return tensors;
}

static cleat_status take_input(ct_tflite_walk *walk, int index, ct_tflite_operand kind,
                               const ct_tflite_step *step, int input) {
    const ct_tflite_tensor *tensor = step->tensors[input];
    if (kind & CT_TFLITE_KNOWN && tensor->data && !tensor->variable)
        return CLEAT_OK;
    cleat_value value;
    CT_TRY(find_value(walk, index, (kind & CT_TFLITE_WEIGHTS) != 0, &value));
    if (kind & CT_TFLITE_KNOWN)
        return ct_tflite_work_out(&walk->known, &walk->scratch, walk->graph, value,
                                  &step->tensors[input]);
    if (kind & CT_TFLITE_RAW && !walk->states[index].still_packed)
        CT_TRY(
            ct_tflite_reinterpret(step, ct_tflite_describe(step->results[0]).quantisation, &value));
    step->inputs[input] = value;
    return CLEAT_OK;
}

static bool updates_variables(const ct_tflite_signature *signature) {
    for (int i = 0; i < CT_TFLITE_SLOTS; i++)
        if (signature->operands[i] & CT_TFLITE_UPDATED)
            return true;
    return false;
}

static cleat_status keep_results(ct_tflite_walk *walk, const ct_tflite_operator *op,
                                 const ct_tflite_rule *rule, const ct_tflite_step *step) {
    bool unpacks = op->code == CT_TFLITE_DEQUANTIZE || op->code == CT_TFLITE_DENSIFY;
    for (int i = 0; i < op->outputs.count; i++) {
        ct_tflite_tensor_state *state = &walk->states[op->outputs.items[i]];
        state->still_packed = unpacks && ct_is_fixed(walk->graph, step->outputs[i]);
        if (!state->still_packed)
            CT_TRY(ct_tflite_conform(walk->graph, step->results[i], &step->outputs[i]));
        state->value = step->outputs[i];
        state->maker = op->name;
    }
    for (int i = 0; i < op->inputs.count; i++) {
        if (!step->tensors[i] || !step->tensors[i]->variable || !updates_variables(rule->signature))
            continue;
        CT_TRY(ct_tflite_conform(walk->graph, step->tensors[i], &step->inputs[i]));
        walk->states[op->inputs.items[i]].value = step->inputs[i];
    }
    return CLEAT_OK;
}

static bool reads_own_result(const ct_tflite_walk *walk, const ct_tflite_operator *op) {
    for (int i = 0; i < op->outputs.count; i++)
        if (walk->states[op->outputs.items[i]].value != CLEAT_NO_VALUE)
            return true;
    return false;
}

static cleat_status take_step(ct_tflite_walk *walk, ct_arena *lists, const ct_tflite_operator *op) {
    const ct_tflite_rule *rule = ct_tflite_find_rule(op->code, op->name);
    CT_TRY(check_operand_counts(op, rule->signature));
    int slots = CT_MAX(op->inputs.count, CT_TFLITE_SLOTS);
    ct_tflite_step step = {
        .graph = walk->graph,
        .arena = &walk->graph->arena,
        .allowance = &walk->allowance,
        .name = walk->network->tensors[op->outputs.items[0]].name,
        .options = &op->options,
        .variant = rule->variant,
        .tensors = list_tensors(walk, lists, op->inputs, slots),
        .inputs = CT_NEW(lists, cleat_value, slots),
        .input_count = op->inputs.count,
        .results = list_tensors(walk, lists, op->outputs, op->outputs.count),
        .outputs = CT_NEW(lists, cleat_value, op->outputs.count),
        .output_count = op->outputs.count,
        .intermediates = list_tensors(walk, lists, op->intermediates, op->intermediates.count),
        .intermediate_count = op->intermediates.count,
    };
    if (!step.tensors || !step.inputs || !step.results || !step.outputs || !step.intermediates)
        return CT_NO_MEMORY();
    for (int i = 0; i < op->inputs.count; i++)
        if (step.tensors[i])
            CT_TRY(take_input(walk, op->inputs.items[i], ct_tflite_operand_kind(rule->signature, i),
                              &step, i));
    if (reads_own_result(walk, op))
        return CT_TFLITE_WRONG("it reads its own result, but no earlier operator makes it");
    bool tabulated = ct_tflite_is_int16_function(op->code, &step);
    if (tabulated) // SOFTMAX has two tables.
        CT_TRY(ct_tflite_spend_bytes(step.allowance, (1 + (op->code == CT_TFLITE_SOFTMAX)) << 16,
                                     sizeof(int16_t)));
    CT_TRY(tabulated && !walk->on_trial ? ct_tflite_int16_function(op->code, &step)
                                        : rule->lower(&step));
    return keep_results(walk, op, rule, &step);
}

cleat_status ct_tflite_lower_operator(ct_tflite_walk *walk, const ct_tflite_operator *op) {
    ct_arena lists = {0};
    cleat_status status = take_step(walk, &lists, op);
    ct_arena_free(&lists);
    return status;
}

cleat_status ct_tflite_blame_operator(const ct_tflite_walk *walk, int index, cleat_status status) {
    if (status == CLEAT_OK || status == CLEAT_ERROR_HOST_MEMORY)
        return status;
    return CT_FAIL(status, "operator %d (%s): %s", index, walk->network->operators[index].name,
                   cleat_last_error());
}
