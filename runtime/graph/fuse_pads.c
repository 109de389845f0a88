// Pads that the next node can do without.
#include "graph/fusion.h"
#include "ops/activation.h"
#include "ops/elementwise.h"
#include "ops/norm.h"
#include "ops/pool_gradient.h"
#include "ops/product.h"
#include "ops/window.h"

#include <math.h>

// The node that makes `value` by padding no axes but those from `first` to `last`.
static ct_node *pad_along(const ct_fusion *f, cleat_value value, int first, int last) {
    ct_node *pad = ct_producer(f, value);
    if (!pad || pad->operation.op != &ct_pad_op ||
        !ct_same_type(ct_type_of_value(f->graph, value),
                      ct_type_of_value(f->graph, pad->inputs[0])))
        return NULL;
    const cleat_shape *from = ct_shape_of(f->graph, pad->inputs[0]);
    for (int axis = 0; axis < from->rank; axis++)
        if ((axis < first || axis > last) &&
            from->dims[axis] != ct_shape_of(f->graph, value)->dims[axis])
            return NULL;
    return ct_elements(from) > 0 ? pad : NULL;
}

static ct_node *zero_pad_along(const ct_fusion *f, cleat_value value, int first, int last) {
    ct_node *pad = pad_along(f, value, first, last);
    return pad && pad->operation.as.pad.value == 0 ? pad : NULL;
}

static void widen_window(ct_fusion *f, cleat_value *image, ct_window *window, const ct_node *pad) {
    for (int side = 0; side < 2; side++)
        window->pad_before[side] += pad->operation.as.pad.before[CT_HEIGHT + side];
    ct_redirect(f, image, pad->inputs[0]);
}

void ct_fuse_pad_into_conv(ct_fusion *f, ct_node *conv) {
    const ct_node *pad = zero_pad_along(f, conv->inputs[CT_INPUT], CT_HEIGHT, CT_WIDTH);
    if (pad)
        widen_window(f, conv->inputs, &conv->operation.as.conv.window, pad);
}

void ct_fuse_pad_into_residual(ct_fusion *f, ct_node *product) {
    cleat_value *residual = &product->inputs[CT_RESIDUAL];
    int last = ct_shape_of(f->graph, *residual)->rank - 1;
    const ct_node *pad = zero_pad_along(f, *residual, last, last);
    if (pad && pad->operation.as.pad.before[last] == 0)
        ct_redirect(f, residual, pad->inputs[0]);
}

// ---- Pooling ----

static bool rectifies(const ct_operation *operation) {
    bool ends_in_activation = ct_is_product(operation) ? !operation->late_residual.present
                                                       : operation->op == &ct_activation_op ||
                                                             operation->op == &ct_batch_norm_op ||
                                                             ct_elementwise_function(operation);
    return ends_in_activation && ct_is_clamp(&operation->activation) &&
           operation->activation.parameters[0] >= 0;
}

// Whether no element of the pad's input is less than its padding. Every type holds 0, so rounding
// does not take a rectified value below that.
static bool pads_with_least(const ct_fusion *f, const ct_node *pad) {
    ct_type type = ct_type_of_value(f->graph, pad->output);
    double limits[2];
    ct_element_limits(type.dtype, limits);
    double least = (limits[0] - type.quantisation.zero_point) * ct_scale_of(type, 0);
    const ct_node *node = ct_producer(f, pad->inputs[0]);
    if (node && rectifies(&node->operation))
        least = fmax(least, 0);
    return type.dtype != CLEAT_BOOL && pad->operation.as.pad.value <= least;
}

// Whether each window takes in a pixel of the pad's input, or with `wholly`, nothing but pixels of
// its output.
static bool windows_cover(const ct_fusion *f, const ct_node *pool, const ct_node *pad,
                          bool wholly) {
    const ct_window *window = &pool->operation.as.pool.window;
    const int *image = ct_shape_of(f->graph, wholly ? pad->output : pad->inputs[0])->dims;
    for (int side = 0; side < 2; side++) {
        int axis = CT_HEIGHT + side, reach = wholly ? 0 : window->size[side] - 1;
        int before = window->pad_before[side] + (wholly ? 0 : pad->operation.as.pad.before[axis]);
        int64_t steps = ct_shape_of(f->graph, pool->output)->dims[axis] - 1;
        int64_t end = steps * window->stride[side] - before + window->size[side];
        if (before > reach || end - image[axis] > reach)
            return false;
    }
    return true;
}

// A maximum may skip padding that never wins, and a mean counts zeros. A quantised mean would
// round its ties another way.
static void fold_into_windows(ct_fusion *f, ct_node *pool, const ct_node *pad) {
    bool zeros_count = pad->operation.as.pad.value == 0 && ct_is_float32(f, pad->output) &&
                       (pool->operation.as.pool.count_padding || windows_cover(f, pool, pad, true));
    bool same = pool->operation.as.pool.largest ? pads_with_least(f, pad) : zeros_count;
    if (!same || !windows_cover(f, pool, pad, false))
        return;
    pool->operation.as.pool.count_padding |= !pool->operation.as.pool.largest;
    widen_window(f, pool->inputs, &pool->operation.as.pool.window, pad);
}

// Channels of zeros pool to zeros. Padding last is less work, and a residual needs none at all.
static void pool_first(ct_fusion *f, ct_node *pool, ct_node *pad) {
    cleat_shape pooled = *ct_shape_of(f->graph, pool->output);
    pooled.dims[CT_CHANNELS] = ct_row_length(ct_shape_of(f->graph, pad->inputs[0]));
    ct_redefine(f, pad->output, ct_type_of_value(f->graph, pad->output), pooled);
    ct_node first = *pool, second = *pad;
    first.inputs = pad->inputs, first.output = pad->output;
    second.inputs = pool->inputs, second.output = pool->output;
    *pad = first, *pool = second;
}

void ct_fuse_pad_into_pool(ct_fusion *f, ct_node *pool) {
    cleat_value input = pool->inputs[0];
    ct_node *around = pad_along(f, input, CT_HEIGHT, CT_WIDTH);
    ct_node *along = zero_pad_along(f, input, CT_CHANNELS, CT_CHANNELS);
    if (around)
        fold_into_windows(f, pool, around);
    else if (along && ct_sole_producer(f, input) &&
             ct_same_type(ct_type_of_value(f->graph, input),
                          ct_type_of_value(f->graph, pool->output)))
        pool_first(f, pool, along);
}

// Whether the slice takes off just what the pad has put on.
static bool undoes(const ct_fusion *f, const ct_node *slice, const ct_node *pad) {
    const cleat_shape *inside = ct_shape_of(f->graph, pad->inputs[0]);
    for (int axis = 0; axis < inside->rank; axis++) {
        const ct_axis_source *source = &slice->operation.as.rearrange[axis];
        if (source->start != pad->operation.as.pad.before[axis] || source->step != 1)
            return false;
    }
    return ct_same_shape(inside, ct_shape_of(f->graph, slice->output));
}

void ct_fuse_pad_into_pool_gradient(ct_fusion *f, ct_node *slice) {
    ct_node *gradient = ct_float_producer(f, slice->inputs[0]);
    if (!gradient || gradient->operation.op != &ct_pool_gradient_op)
        return;
    const ct_node *pad = pad_along(f, gradient->inputs[CT_POOLED_INPUT], CT_HEIGHT, CT_WIDTH);
    ct_window *window = &gradient->operation.as.pool.window;
    const ct_node pool = {gradient->operation, .output = gradient->inputs[CT_POOLED_GRADIENT]};
    if (!pad || !ct_is_float32(f, pad->output) || window->pad_before[0] || window->pad_before[1] ||
        !undoes(f, slice, pad) || !pads_with_least(f, pad) || !windows_cover(f, &pool, pad, false))
        return;
    gradient->operation.as.pool.has_border = true;
    gradient->operation.as.pool.border = (float)pad->operation.as.pad.value;
    widen_window(f, &gradient->inputs[CT_POOLED_INPUT], window, pad);
    ct_absorb(f, gradient, slice);
}
