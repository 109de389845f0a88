#include "formats/tflite/lowering.h"

#include "formats/tflite/obstacles.h"
#include "formats/tflite/step.h"
#include "formats/tflite/walk.h"

static cleat_status add_operator(ct_tflite_walk *walk, const ct_tflite_operator *op) {
    ct_tflite_obstacles obstacles;
    ct_tflite_operator_obstacles(walk->network, op, &obstacles);
    if (obstacles.count > 0)
        return CT_TFLITE_LACKING("%s", obstacles.phrases[0]);
    CT_TRY(ct_tflite_supply_results(walk, op));
    return ct_tflite_lower_operator(walk, op);
}

static cleat_status lower(ct_tflite_walk *walk, const cleat_shape *input_shapes) {
    const ct_tflite_network *network = walk->network;
    for (int i = 0; i < network->inputs.count; i++) {
        int index = network->inputs.items[i];
        CT_TRY(ct_tflite_supply(walk, index));
        CT_TRY(ct_tflite_add_input(walk, index, input_shapes ? &input_shapes[i] : NULL));
    }
    for (int i = 0; i < network->operator_count; i++)
        CT_TRY(ct_tflite_blame_operator(walk, i, add_operator(walk, &network->operators[i])));
    for (int i = 0; i < network->outputs.count; i++) {
        int index = network->outputs.items[i];
        cleat_value value;
        CT_TRY(ct_tflite_find_value(walk, index, &value));
        CT_TRY(cleat_graph_output(walk->graph, value,
                                  &CLEAT_TENSOR(.name = network->tensors[index].name)));
    }
    for (int i = 0; i < network->tensor_count; i++) {
        const ct_tflite_tensor_state *tensor = &walk->states[i];
        if (tensor->state != CLEAT_NO_VALUE && tensor->value != tensor->state)
            CT_TRY(cleat_graph_update(walk->graph, tensor->state, tensor->value));
    }
    return CLEAT_OK;
}

cleat_status ct_tflite_lower(const ct_tflite_network *network, const cleat_shape *input_shapes,
                             cleat_graph *graph) {
    ct_tflite_walk walk;
    cleat_status status = ct_tflite_begin_walk(&walk, network, graph);
    if (status == CLEAT_OK)
        status = lower(&walk, input_shapes);
    ct_arena_free(&walk.scratch);
    if (status != CLEAT_ERROR_ARGUMENT)
        return status;
    return CT_INVALID("%s. %s", cleat_last_error(),
                      input_shapes
                          ? "The model cannot take inputs of these shapes: give it its own"
                          : "The model leaves sizes of its inputs open: give shapes that fit");
}
