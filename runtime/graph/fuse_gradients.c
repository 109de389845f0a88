// Patterns that a backward pass leaves behind.
#include "graph/fusion.h"
#include "ops/activation_gradient.h"
#include "ops/pool_gradient.h"
#include "ops/product.h"
#include "ops/window.h"

#include <string.h>

// Whether the slice only takes a border off an image.
static bool crops(const ct_fusion *f, const ct_node *slice) {
    const cleat_shape *from = ct_shape_of(f->graph, slice->inputs[0]);
    const cleat_shape *to = ct_shape_of(f->graph, slice->output);
    for (int axis = 0; axis < from->rank; axis++)
        if (slice->operation.as.rearrange[axis].step != 1)
            return false;
    return ct_is_float32(f, slice->output) && ct_elements(to) > 0 &&
           to->dims[CT_BATCH] == from->dims[CT_BATCH] &&
           to->dims[CT_CHANNELS] == from->dims[CT_CHANNELS];
}

// False if a crop would cut into more than the outputs that the padding has made.
static bool unpad(const ct_fusion *f, const ct_node *conv, const ct_node *slice,
                  ct_window *window) {
    for (int side = 0; side < 2; side++) {
        int axis = CT_HEIGHT + side;
        window->pad_before[side] -= slice->operation.as.rearrange[axis].start;
        int reach = ct_shape_of(f->graph, slice->output)->dims[axis] +
                    (window->size[side] - 1) * window->dilation[side] - window->pad_before[side];
        if (window->stride[side] != 1 || window->pad_before[side] < 0 ||
            reach < ct_shape_of(f->graph, conv->inputs[CT_INPUT])->dims[axis])
            return false;
    }
    return true;
}

void ct_fuse_crop_into_conv(ct_fusion *f, ct_node *slice) {
    ct_node *conv = ct_float_producer(f, slice->inputs[0]);
    bool transposed = conv && conv->operation.op == &ct_transposed_conv2d_op;
    if (!conv || (!transposed && conv->operation.op != &ct_conv2d_op) || !crops(f, slice))
        return;
    ct_window window = conv->operation.as.conv.window;
    for (int side = 0; side < 2 && transposed; side++)
        window.pad_before[side] += slice->operation.as.rearrange[CT_HEIGHT + side].start;
    if (!transposed && (conv->inputs[CT_RESIDUAL] || !unpad(f, conv, slice, &window)))
        return;
    conv->operation.as.conv.window = window;
    ct_absorb(f, conv, slice);
}

// The result of the max pool that `gradient` belongs to, if that is still made as it was.
static cleat_value find_maxima(const ct_fusion *f, const ct_node *gradient) {
    const cleat_shape *shape = ct_shape_of(f->graph, gradient->inputs[CT_POOLED_GRADIENT]);
    for (const ct_node *node = f->graph->nodes.items; node < gradient; node++) {
        const ct_operation *pool = &node->operation;
        if (pool->op == &ct_pool2d_op && node->output && pool->as.pool.largest &&
            node->inputs[0] == gradient->inputs[CT_POOLED_INPUT] &&
            pool->activation.kind == CLEAT_IDENTITY && ct_is_float32(f, node->output) &&
            ct_same_shape(shape, ct_shape_of(f->graph, node->output)) &&
            !memcmp(&pool->as.pool.window, &gradient->operation.as.pool.window, sizeof(ct_window)))
            return node->output;
    }
    return CLEAT_NO_VALUE;
}

// Only a window's largest element gets a gradient, so the slope there is the slope at the maximum.
void ct_hoist_slope_over_pool(ct_fusion *f, ct_node *slope) {
    ct_node *spread = ct_float_producer(f, slope->inputs[0]);
    if (!spread || spread->operation.op != &ct_pool_gradient_op ||
        spread->inputs[CT_POOLED_INPUT] != slope->inputs[1] ||
        spread->operation.as.pool.has_border || !ct_is_float32(f, slope->output))
        return;
    cleat_value maxima = find_maxima(f, spread), between = spread->output;
    if (!maxima)
        return;
    ct_redefine(f, between, CT_PLAIN(CLEAT_FLOAT32), *ct_shape_of(f->graph, maxima));
    ct_node first = *slope, second = *spread;
    first.inputs = spread->inputs, first.output = between;
    second.inputs = slope->inputs, second.output = slope->output;
    *spread = first, *slope = second;
    ct_redirect(f, &first.inputs[1], maxima);
}
