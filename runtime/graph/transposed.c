// Adding a transposed convolution. With a stride of 1 it is an ordinary one whose filter is turned
// round, and so has all of that operator's variants and fusions.
#include "graph/graph.h"
#include "ops/window.h"

// Where few channels would leave a tile's columns empty, the operator's own products are wider.
static bool find_ordinary(const cleat_graph *graph, const ct_node *node, cleat_conv2d_desc *desc) {
    enum { LEAST_CHANNELS = 8 };
    const ct_operation *operation = &node->operation;
    const ct_window *window = &operation->as.conv.window;
    const cleat_shape *input = ct_shape_of(graph, node->inputs[CT_INPUT]);
    const cleat_shape *output = ct_shape_of(graph, node->output);
    bool ordinary = ct_row_length(output) >= LEAST_CHANNELS && ct_elements(input) > 0 &&
                    ct_is_float(ct_type_of_value(graph, node->inputs[CT_WEIGHTS]));
    desc->padding = CLEAT_PAD_EXPLICIT;
    desc->groups = operation->as.conv.groups;
    for (int side = 0; side < 2; side++) {
        int before = window->pad_before[side];
        desc->dilation[side] = window->dilation[side];
        desc->pad_before[side] = (window->size[side] - 1) * window->dilation[side] - before;
        desc->pad_after[side] =
            output->dims[CT_HEIGHT + side] - input->dims[CT_HEIGHT + side] + before;
        ordinary = ordinary && window->stride[side] == 1 && desc->pad_before[side] >= 0 &&
                   desc->pad_after[side] >= 0;
    }
    return ordinary;
}

// The taps are reversed and the channels' axes swapped. That gives the other layout, in which the
// last axis is the same, so whole rows move.
static cleat_status turn_filter(cleat_graph *graph, const ct_node *node, cleat_conv2d_desc *desc,
                                cleat_value *filter) {
    const int *size = node->operation.as.conv.window.size;
    int groups = desc->groups, taps = size[0] * size[1];
    bool filters_first = node->operation.as.conv.layout == CLEAT_FILTER_OHWI;
    const cleat_shape given = *ct_shape_of(graph, *filter);
    int inputs = given.dims[filters_first ? 0 : 3] / groups,
        outputs = given.dims[2 + filters_first];
    cleat_slice_desc reverse = CLEAT_SLICE(.name = node->name);
    cleat_transpose_desc swap = CLEAT_TRANSPOSE(.name = node->name, .order = {2, 1, 0, 3});
    cleat_reshape_desc parted = CLEAT_RESHAPE(.name = node->name), whole = parted;
    parted.shape = reverse.shape = filters_first ? CLEAT_SHAPE(groups, inputs, taps, outputs)
                                                 : CLEAT_SHAPE(taps, outputs, groups, inputs);
    whole.shape = filters_first ? CLEAT_SHAPE(size[0], size[1], inputs, groups * outputs)
                                : CLEAT_SHAPE(groups * outputs, size[0], size[1], inputs);
    reverse.start[2 * filters_first] = taps - 1;
    reverse.step[2 * filters_first] = -1;
    desc->filter_layout = filters_first ? CLEAT_FILTER_HWIO : CLEAT_FILTER_OHWI;
    if (taps == 1 && groups == 1)
        return cleat_graph_reshape(graph, &whole, *filter, filter);
    CT_TRY(cleat_graph_reshape(graph, &parted, *filter, filter));
    CT_TRY(cleat_graph_slice(graph, &reverse, *filter, filter));
    CT_TRY(cleat_graph_transpose(graph, &swap, *filter, filter));
    return cleat_graph_reshape(graph, &whole, *filter, filter);
}

cleat_status cleat_graph_transposed_conv2d(cleat_graph *graph,
                                           const cleat_transposed_conv2d_desc *desc,
                                           cleat_value input, cleat_value filter, cleat_value bias,
                                           cleat_value *output) {
    cleat_value inputs[CT_PRODUCT_OPERANDS] = {
        [CT_INPUT] = input, [CT_WEIGHTS] = filter, [CT_BIAS] = bias};
    CT_TRY(
        ct_graph_add(graph, &ct_transposed_conv2d_op, desc, inputs, CT_PRODUCT_OPERANDS, output));
    ct_node node = graph->nodes.items[graph->nodes.count - 1];
    cleat_conv2d_desc ordinary = CLEAT_CONV2D(.name = node.name);
    if (!find_ordinary(graph, &node, &ordinary))
        return CLEAT_OK;
    int count = --graph->nodes.count;
    graph->values.count--;
    *output = CLEAT_NO_VALUE;
    cleat_status status = turn_filter(graph, &node, &ordinary, &node.inputs[CT_WEIGHTS]);
    if (status == CLEAT_OK)
        status =
            ct_graph_add(graph, &ct_conv2d_op, &ordinary, node.inputs, node.input_count, output);
    if (status != CLEAT_OK) {
        graph->nodes.count = count;
        return status;
    }
    ct_node *added = &graph->nodes.items[graph->nodes.count - 1];
    added->operation.activation = node.operation.activation;
    added->label = node.label;
    return CLEAT_OK;
}
