#include "train/step_graph.h"

#include "base/descriptor.h"
#include "base/numbers.h"
#include "ops/movement.h"
#include "train/rules.h"
#include "train/safetensors.h"

#include <stdlib.h>

static const char *name_of(const cleat_graph *graph, int state) {
    return cleat_graph_value(graph, graph->states.items[state].value)->name;
}

static cleat_status check_names(const cleat_graph *graph) {
    for (int i = 0; i < graph->states.count; i++) {
        if (!*name_of(graph, i))
            return CT_INVALID("state %d has no name: a trainer knows its variables by name", i);
        if (strcmp(name_of(graph, i), CT_METADATA_KEY) == 0)
            return CT_INVALID("checkpoints reserve the name \"" CT_METADATA_KEY
                              "\": choose another");
        for (int j = 0; j < i; j++)
            if (strcmp(name_of(graph, i), name_of(graph, j)) == 0)
                return CT_INVALID("two variables are called \"%s\": rename one", name_of(graph, i));
    }
    return CLEAT_OK;
}

static cleat_status check_loss(const cleat_graph *graph, cleat_value loss) {
    const cleat_tensor_desc *desc = cleat_graph_value(graph, loss);
    if (!desc)
        return CT_INVALID("the loss, %d, is not a value of this graph", loss);
    if (desc->dtype != CLEAT_FLOAT32 || ct_elements(&desc->shape) != 1)
        return CT_INVALID("the loss is %s %s, but must be one float32: reduce it",
                          cleat_dtype_name(desc->dtype), CT_SHAPE_TEXT(&desc->shape));
    return CLEAT_OK;
}

static cleat_status add_slots(cleat_graph *graph, const ct_optimiser *optimiser,
                              ct_trained *weight) {
    cleat_shape shape = *ct_shape_of(graph, weight->operands[CT_UPDATE_WEIGHT]);
    for (int i = 0; i < CT_SLOT_COUNT; i++) {
        if (!optimiser->slots[i])
            continue;
        const char *name =
            ct_format(&graph->arena, "%s/%s", weight->update.name, optimiser->slots[i]);
        if (!name)
            return CT_NO_MEMORY();
        CT_TRY(cleat_graph_state(graph, &CLEAT_TENSOR(.name = name, .shape = shape),
                                 &weight->operands[CT_UPDATE_SLOTS + i]));
    }
    return CLEAT_OK;
}

static cleat_status list_weights(const ct_optimiser *optimiser, ct_step_graph *step) {
    cleat_graph *graph = step->graph;
    for (int i = 0, count = graph->states.count; i < count; i++) {
        ct_state state = graph->states.items[i];
        if (!state.weight || state.weight->frozen)
            continue;
        if (step->trains && ct_is_updated(&state))
            return CT_INVALID("the weight \"%s\" has an update of its own: freeze it, or leave it "
                              "to the optimiser",
                              name_of(graph, i));
        ct_trained *weight = CT_APPEND(&graph->arena, &step->weights);
        if (!weight)
            return CT_NO_MEMORY();
        *weight = (ct_trained){optimiser->update, {state.value}};
        weight->update.name = name_of(graph, i);
        weight->update.l1 = state.weight->l1;
        weight->update.l2 = state.weight->l2;
        if (state.weight->undecayed)
            weight->update.decay = 0;
        if (step->trains)
            CT_TRY(add_slots(graph, optimiser, weight));
    }
    return CLEAT_OK;
}

static bool is_penalised(const ct_trained *weight) {
    return weight->update.l1 > 0 || weight->update.l2 > 0;
}

// The sum of the weights' penalties, or else of their gradients' squares, with the shape [1]. It is
// CLEAT_NO_VALUE if there is nothing to add up.
static cleat_status add_up(cleat_graph *graph, const ct_trained *weights, int count, bool penalties,
                           cleat_value *total) {
    const char *name = count == 1 ? weights->update.name : penalties ? "penalty" : "norm";
    cleat_value *parts = CT_NEW(&graph->arena, cleat_value, count);
    if (!parts)
        return CT_NO_MEMORY();
    int part_count = 0;
    for (const ct_trained *weight = weights; weight < weights + count; weight++)
        if (!penalties || is_penalised(weight))
            CT_TRY(ct_graph_add(graph, &ct_weight_sums_op, &weight->update, weight->operands, 2,
                                &parts[part_count++]));
    *total = part_count > 0 ? parts[0] : CLEAT_NO_VALUE;
    if (part_count > 1)
        CT_TRY(cleat_graph_concat(graph, &CLEAT_CONCAT(.name = name), parts, part_count, total));
    if (!*total || ct_elements(ct_shape_of(graph, *total)) == 1)
        return CLEAT_OK;
    return cleat_graph_reduce(graph, &CLEAT_REDUCE(.name = name, .axes = {true}, .keep_dims = true),
                              *total, total);
}

// Keeps in the list only the weights that the loss depends on.
static cleat_status add_gradients(ct_step_graph *step, cleat_value loss) {
    cleat_graph *graph = step->graph;
    int count = step->weights.count;
    cleat_value *values = CT_NEW(&graph->arena, cleat_value, 2 * count);
    if (!values)
        return CT_NO_MEMORY();
    cleat_value *gradients = values + count;
    for (int i = 0; i < count; i++)
        values[i] = step->weights.items[i].operands[CT_UPDATE_WEIGHT];
    CT_TRY(ct_gradients(graph, loss, CLEAT_NO_VALUE, values, count, gradients));
    step->weights.count = 0;
    for (int i = 0; i < count; i++) {
        const ct_trained *weight = &step->weights.items[i];
        if (!gradients[i] && is_penalised(weight))
            CT_TRY(
                cleat_graph_gradients(graph, loss, CLEAT_NO_VALUE, &values[i], 1, &gradients[i]));
        if (!gradients[i])
            continue;
        step->weights.items[step->weights.count++] = *weight;
        CT_TRY(cleat_graph_output(graph, gradients[i], NULL));
    }
    return CLEAT_OK;
}

// The penalties come before the gradients, so that they hold up no update.
static cleat_status keep_loss(ct_step_graph *step, cleat_value loss) {
    cleat_graph *graph = step->graph;
    cleat_value penalty, kept;
    CT_TRY(add_up(graph, step->weights.items, step->weights.count, true, &penalty));
    if (penalty)
        CT_TRY(cleat_graph_binary(graph, &CLEAT_BINARY(.name = "penalty", .op = CLEAT_ADD), loss,
                                  penalty, &loss));
    CT_TRY(cleat_graph_state(graph, &CLEAT_TENSOR(.shape = *ct_shape_of(graph, loss)), &kept));
    graph->keeps_loss = true;
    return cleat_graph_update(graph, kept, loss);
}

cleat_status ct_start_step_graph(const ct_optimiser *optimiser, const cleat_graph *graph,
                                 const cleat_step_desc *desc, ct_step_graph *step) {
    *step = (ct_step_graph){0};
    cleat_step_desc read;
    CT_TRY(CT_READ_DESCRIPTOR(&read, desc));
    step->has_loss = read.loss != CLEAT_NO_VALUE;
    step->trains = step->has_loss && !read.evaluate;
    if (step->has_loss)
        CT_TRY(check_loss(graph, read.loss));
    CT_TRY(ct_graph_copy(graph, &step->graph));
    CT_TRY(list_weights(optimiser, step));
    CT_TRY(check_names(step->graph));
    if (step->has_loss)
        CT_TRY(keep_loss(step, read.loss));
    if (step->trains)
        return add_gradients(step, read.loss);
    step->weights.count = 0;
    return CLEAT_OK;
}

// ---- Updates ----

// For each value, the input or state in whose memory it may lie, or else CLEAT_NO_VALUE.
static cleat_value *find_homes(cleat_graph *graph) {
    cleat_value *homes = CT_NEW(&graph->arena, cleat_value, graph->values.count);
    for (int i = 0; homes && i < graph->inputs.count; i++)
        homes[graph->inputs.items[i].value] = graph->inputs.items[i].value;
    for (int i = 0; homes && i < graph->nodes.count; i++) {
        const ct_node *node = &graph->nodes.items[i];
        if (ct_rearranges(&node->operation) ||
            ct_can_alias(&node->operation, ct_type_of_value(graph, node->inputs[0]),
                         ct_type_of_value(graph, node->output)))
            homes[node->output] = homes[node->inputs[0]];
    }
    return homes;
}

// A gradient that lies in another weight is copied, since that weight may be updated first.
static cleat_status take_gradients(ct_step_graph *step) {
    cleat_graph *graph = step->graph;
    const cleat_value *homes = find_homes(graph);
    if (!homes)
        return CT_NO_MEMORY();
    int count = step->weights.count;
    graph->outputs.count -= count;
    ct_port *ports = graph->outputs.items + graph->outputs.count - graph->states.count;
    for (int i = 0; i < count; i++) {
        cleat_value *gradient = &step->weights.items[i].operands[CT_UPDATE_GRADIENT];
        *gradient = ports[i].value;
        if (homes[*gradient])
            CT_TRY(cleat_graph_activation(graph, NULL, *gradient, gradient));
    }
    memmove(ports, ports + count, (size_t)graph->states.count * sizeof *ports);
    return CLEAT_OK;
}

typedef struct turn {
    int after, index; // The node that it follows, and its own place so far.
    ct_node node;
} turn;

static int compare_turns(const void *left, const void *right) {
    const turn *a = left, *b = right;
    return a->after != b->after ? a->after - b->after : a->index - b->index;
}

// Moves each node from `first_added` on up to the last that it must follow. Updates are the last.
static cleat_status bring_forward(cleat_graph *graph, int first_added) {
    const cleat_value *homes = find_homes(graph);
    int *written = CT_NEW(&graph->arena, int, graph->values.count);
    int *last_read = CT_NEW(&graph->arena, int, graph->values.count);
    turn *turns = CT_NEW(&graph->arena, turn, graph->nodes.count);
    if (!homes || !written || !last_read || !turns)
        return CT_NO_MEMORY();
    for (int i = 0; i < graph->nodes.count; i++) {
        const ct_node *node = &graph->nodes.items[i];
        int after = i < first_added ? i : 0;
        if (node->operation.op == &ct_update_op)
            after = last_read[node->inputs[CT_UPDATE_WEIGHT]];
        for (int j = 0; j < node->input_count; j++)
            after = CT_MAX(after, written[node->inputs[j]]);
        for (int j = 0; j < node->input_count; j++)
            last_read[homes[node->inputs[j]]] = CT_MAX(last_read[homes[node->inputs[j]]], after);
        written[node->output] = after;
        turns[i] = (turn){after, i, *node};
    }
    qsort(turns, (size_t)graph->nodes.count, sizeof *turns, compare_turns);
    for (int i = 0; i < graph->nodes.count; i++)
        graph->nodes.items[i] = turns[i].node;
    return CLEAT_OK;
}

cleat_status ct_add_updates(ct_step_graph *step) {
    cleat_graph *graph = step->graph;
    ct_trained *weights = step->weights.items;
    int count = step->weights.count, first_added = graph->nodes.count;
    if (count == 0)
        return CLEAT_OK;
    CT_TRY(take_gradients(step));
    cleat_value squares = CLEAT_NO_VALUE, unused;
    if (weights->update.clipping == CLEAT_CLIP_GLOBAL_NORM)
        CT_TRY(add_up(graph, weights, count, false, &squares));
    for (int i = 0; i < count; i++) {
        if (weights->update.clipping == CLEAT_CLIP_NORM)
            CT_TRY(add_up(graph, &weights[i], 1, false, &squares));
        weights[i].operands[CT_UPDATE_SQUARES] = squares;
    }
    for (int i = 0; i < count; i++)
        CT_TRY(ct_graph_add(graph, &ct_update_op, &weights[i].update, weights[i].operands,
                            CT_UPDATE_OPERANDS, &unused));
    return bring_forward(graph, first_added);
}
