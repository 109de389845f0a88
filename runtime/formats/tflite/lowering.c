// Walks a network in order, and hands each operator to its rule.
//
// The survey takes the same walk as the real lowering, so the two cannot disagree. It goes on past
// an operator that it cannot lower by letting a graph input of the declared shape stand in for each
// result.
#include "formats/tflite/lowering.h"

#include "base/numbers.h"
#include "base/shape.h"
#include "formats/tflite/constants.h"
#include "formats/tflite/obstacles.h"
#include "formats/tflite/shape_arithmetic.h"
#include "formats/tflite/step.h"

typedef struct tensor_state {
    bool supplied;     // By the caller, or by an operator that the walk has passed.
    cleat_value value; // Constants and stand-ins get theirs when they are first read.
} tensor_state;

typedef struct network_walk {
    const ct_tflite_network *network;
    // Once the walk has begun, `network` is this copy, in which shape arithmetic leaves constants.
    ct_tflite_network own_network;
    ct_tflite_tensor *own_tensors;
    cleat_graph *graph;
    ct_arena scratch;
    tensor_state *states;
    // For a survey only.
    ct_tally *unsupported;
    ct_arena *arena;
    bool open_sizes; // The inputs' declared sizes are placeholders, which need not fit.
    bool guessing;   // Stand-ins are in use, so inferred shapes prove nothing.
} network_walk;

static cleat_status find_value(network_walk *walk, int index, cleat_value *value) {
    const ct_tflite_tensor *tensor = &walk->network->tensors[index];
    tensor_state *state = &walk->states[index];
    if (state->value == CLEAT_NO_VALUE) {
        cleat_tensor_desc stand_in = ct_tflite_describe(tensor);
        if (state->supplied)
            CT_TRY(cleat_graph_input(walk->graph, &stand_in, &state->value));
        else if (ct_tflite_is_constant(tensor))
            CT_TRY(ct_tflite_add_constant(walk->graph, tensor, &state->value));
        else
            return CT_TFLITE_WRONG("tensor %d \"%s\" has no data, and no earlier operator makes it",
                                   index, tensor->name);
    }
    *value = state->value;
    return CLEAT_OK;
}

static cleat_status supply(network_walk *walk, int index, cleat_value value) {
    const ct_tflite_tensor *tensor = &walk->network->tensors[index];
    tensor_state *state = &walk->states[index];
    if (state->supplied || state->value != CLEAT_NO_VALUE || tensor->data)
        return CT_TFLITE_WRONG("tensor %d \"%s\" gets its contents from two places", index,
                               tensor->name);
    *state = (tensor_state){true, value};
    return CLEAT_OK;
}

// ---- One operator ----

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

static cleat_status lower_operator(network_walk *walk, const ct_tflite_operator *op) {
    const ct_tflite_rule *rule = ct_tflite_find_rule(op->code);
    CT_TRY(check_operand_counts(op, rule->signature));
    int slots = CT_MAX(op->inputs.count, CT_COUNT(rule->signature->operands));
    ct_tflite_step step = {
        .graph = walk->graph,
        .name = walk->network->tensors[op->outputs.items[0]].name,
        .options = &op->options,
        .variant = rule->variant,
        .tensors = CT_NEW(&walk->scratch, const ct_tflite_tensor *, slots),
        .inputs = CT_NEW(&walk->scratch, cleat_value, slots),
        .input_count = op->inputs.count,
        .outputs = CT_NEW(&walk->scratch, cleat_value, op->outputs.count),
        .output_count = op->outputs.count,
    };
    if (!step.tensors || !step.inputs || !step.outputs)
        return CT_NO_MEMORY();
    for (int i = 0; i < op->inputs.count; i++) {
        int index = op->inputs.items[i];
        if (index == CT_TFLITE_ABSENT)
            continue;
        step.tensors[i] = &walk->network->tensors[index];
        if (ct_tflite_operand_kind(rule->signature, i) != CT_TFLITE_CONSTANT_INTEGERS)
            CT_TRY(find_value(walk, index, &step.inputs[i]));
    }
    CT_TRY(rule->lower(&step));
    for (int i = 0; i < op->outputs.count; i++)
        CT_TRY(supply(walk, op->outputs.items[i], step.outputs[i]));
    return CLEAT_OK;
}

static cleat_status work_out(network_walk *walk, const ct_tflite_operator *op) {
    cleat_value measured = CLEAT_NO_VALUE;
    ct_tflite_step step = {.graph = walk->graph,
                           .options = &op->options,
                           .tensors =
                               CT_NEW(&walk->scratch, const ct_tflite_tensor *, op->inputs.count),
                           .inputs = &measured,
                           .input_count = op->inputs.count};
    if (!step.tensors)
        return CT_NO_MEMORY();
    for (int i = 0; i < op->inputs.count; i++)
        step.tensors[i] = &walk->own_tensors[op->inputs.items[i]];
    if (op->code == CT_TFLITE_SHAPE)
        CT_TRY(find_value(walk, op->inputs.items[0], &measured));
    int index = op->outputs.items[0];
    ct_tflite_tensor result = walk->own_tensors[index];
    CT_TRY(ct_tflite_work_out(&walk->scratch, op->code, &step, &result));
    CT_TRY(supply(walk, index, CLEAT_NO_VALUE));
    walk->own_tensors[index] = result;
    return CLEAT_OK;
}

static cleat_status blame_operator(const network_walk *walk, int index, cleat_status status) {
    if (status == CLEAT_OK || status == CLEAT_ERROR_HOST_MEMORY)
        return status;
    return CT_FAIL(status, "operator %d (%s): %s", index, walk->network->operators[index].name,
                   cleat_last_error());
}

static cleat_status begin(network_walk *walk) {
    walk->states = CT_NEW(&walk->scratch, tensor_state, walk->network->tensor_count);
    walk->own_network = *walk->network;
    walk->own_network.tensors = walk->own_tensors =
        ct_duplicate(&walk->scratch, walk->network->tensors, (size_t)walk->network->tensor_count,
                     sizeof(ct_tflite_tensor));
    walk->network = &walk->own_network;
    return walk->states && walk->own_tensors ? CLEAT_OK : CT_NO_MEMORY();
}

// ---- The survey ----

static cleat_status report(network_walk *walk, const char *subject, const char *phrase) {
    return ct_tally_add(walk->arena, walk->unsupported,
                        ct_format(walk->arena, "%s: %s", subject, phrase));
}

static cleat_status report_all(network_walk *walk, const char *subject,
                               const ct_tflite_obstacles *obstacles) {
    for (int i = 0; i < obstacles->count; i++)
        CT_TRY(report(walk, subject, obstacles->phrases[i]));
    return CLEAT_OK;
}

static cleat_status check_declared_shape(const network_walk *walk, int index) {
    const ct_tflite_tensor *tensor = &walk->network->tensors[index];
    cleat_shape inferred = cleat_graph_value(walk->graph, walk->states[index].value)->shape;
    bool agree = tensor->shape.count == inferred.rank;
    for (int axis = 0; agree && axis < inferred.rank; axis++)
        agree = tensor->shape.items[axis] == inferred.dims[axis] ||
                ct_tflite_size_is_open(tensor, axis);
    if (agree || tensor->shape.count == 0)
        return CLEAT_OK;
    cleat_shape declared = ct_tflite_describe(tensor).shape;
    return CT_TFLITE_WRONG("its result \"%s\" is declared as %s, but its operands give %s",
                           tensor->name, CT_SHAPE_TEXT(&declared), CT_SHAPE_TEXT(&inferred));
}

static cleat_status pass_over(network_walk *walk, const ct_tflite_operator *op) {
    walk->guessing = true;
    for (int i = 0; i < op->outputs.count; i++)
        if (op->outputs.items[i] != CT_TFLITE_ABSENT)
            CT_TRY(supply(walk, op->outputs.items[i], CLEAT_NO_VALUE));
    return CLEAT_OK;
}

static cleat_status survey_operator(network_walk *walk, const ct_tflite_operator *op) {
    bool arithmetic = ct_tflite_is_shape_arithmetic(walk->network, op);
    ct_tflite_obstacles obstacles = {.count = 0};
    if (!arithmetic)
        ct_tflite_operator_obstacles(walk->network, op, &obstacles);
    if (obstacles.count > 0) {
        CT_TRY(report_all(walk, op->name, &obstacles));
        return pass_over(walk, op);
    }
    cleat_status status = arithmetic ? work_out(walk, op) : lower_operator(walk, op);
    if (status == CLEAT_ERROR_UNSUPPORTED) {
        CT_TRY(report(walk, op->name, cleat_last_error()));
        return pass_over(walk, op);
    }
    if (status == CLEAT_ERROR_ARGUMENT)
        return walk->guessing || walk->open_sizes ? pass_over(walk, op) : CLEAT_ERROR_FILE;
    for (int i = 0; status == CLEAT_OK && !walk->guessing && !arithmetic && i < op->outputs.count;
         i++)
        status = check_declared_shape(walk, op->outputs.items[i]);
    return status;
}

static cleat_status survey_input(network_walk *walk, int index) {
    const ct_tflite_tensor *tensor = &walk->network->tensors[index];
    for (int axis = 0; axis < tensor->shape.count; axis++)
        walk->open_sizes |= ct_tflite_size_is_open(tensor, axis);
    ct_tflite_obstacles obstacles;
    ct_tflite_boundary_obstacles(tensor, &obstacles);
    CT_TRY(report_all(walk, "model input", &obstacles));
    return supply(walk, index, CLEAT_NO_VALUE);
}

static cleat_status survey_output(network_walk *walk, int index, cleat_tensor_desc *desc) {
    const ct_tflite_tensor *tensor = &walk->network->tensors[index];
    ct_tflite_obstacles obstacles;
    ct_tflite_boundary_obstacles(tensor, &obstacles);
    if (obstacles.count > 0)
        return report_all(walk, "model output", &obstacles);
    cleat_value value;
    CT_TRY(find_value(walk, index, &value));
    if (tensor->shape.count == 0 && !walk->guessing)
        desc->shape = cleat_graph_value(walk->graph, value)->shape;
    return CLEAT_OK;
}

static cleat_status survey(network_walk *walk, cleat_tensor_desc *outputs) {
    const ct_tflite_network *network = walk->network;
    CT_TRY(cleat_graph_create(&walk->graph));
    CT_TRY(begin(walk));
    for (int i = 0; i < network->inputs.count; i++)
        CT_TRY(survey_input(walk, network->inputs.items[i]));
    for (int i = 0; i < network->operator_count; i++)
        CT_TRY(blame_operator(walk, i, survey_operator(walk, &network->operators[i])));
    for (int i = 0; i < network->outputs.count; i++)
        CT_TRY(survey_output(walk, network->outputs.items[i], &outputs[i]));
    return CLEAT_OK;
}

cleat_status ct_tflite_survey(const ct_tflite_network *network, ct_arena *arena,
                              ct_tally *unsupported, cleat_tensor_desc *outputs) {
    network_walk walk = {.network = network, .unsupported = unsupported, .arena = arena};
    cleat_status status = survey(&walk, outputs);
    cleat_graph_destroy(walk.graph);
    ct_arena_free(&walk.scratch);
    return status;
}

// ---- The real lowering ----

// The survey found no obstacle, but other input sizes can change what shape arithmetic gives.
static cleat_status lower_or_work_out(network_walk *walk, const ct_tflite_operator *op) {
    if (ct_tflite_is_shape_arithmetic(walk->network, op))
        return work_out(walk, op);
    ct_tflite_obstacles obstacles;
    ct_tflite_operator_obstacles(walk->network, op, &obstacles);
    return obstacles.count > 0 ? CT_TFLITE_LACKING("%s", obstacles.phrases[0])
                               : lower_operator(walk, op);
}

static cleat_status lower(network_walk *walk, const cleat_shape *input_shapes) {
    const ct_tflite_network *network = walk->network;
    CT_TRY(begin(walk));
    for (int i = 0; i < network->inputs.count; i++) {
        cleat_tensor_desc desc = ct_tflite_describe(&network->tensors[network->inputs.items[i]]);
        if (input_shapes)
            desc.shape = input_shapes[i];
        cleat_value value;
        CT_TRY(cleat_graph_input(walk->graph, &desc, &value));
        CT_TRY(supply(walk, network->inputs.items[i], value));
    }
    for (int i = 0; i < network->operator_count; i++)
        CT_TRY(blame_operator(walk, i, lower_or_work_out(walk, &network->operators[i])));
    for (int i = 0; i < network->outputs.count; i++) {
        int index = network->outputs.items[i];
        cleat_value value;
        CT_TRY(find_value(walk, index, &value));
        CT_TRY(cleat_graph_output(walk->graph, value,
                                  &CLEAT_TENSOR(.name = network->tensors[index].name)));
    }
    return CLEAT_OK;
}

cleat_status ct_tflite_lower(const ct_tflite_network *network, const cleat_shape *input_shapes,
                             cleat_graph *graph) {
    network_walk walk = {.network = network, .graph = graph};
    cleat_status status = lower(&walk, input_shapes);
    ct_arena_free(&walk.scratch);
    if (status != CLEAT_ERROR_ARGUMENT)
        return status;
    return CT_INVALID("%s. %s", cleat_last_error(),
                      input_shapes
                          ? "The model cannot take inputs of these shapes: give it its own"
                          : "The model leaves sizes of its inputs open: give shapes that fit");
}
