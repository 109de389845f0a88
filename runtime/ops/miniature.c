#include "ops/miniature.h"

#include "base/numbers.h"
#include "ops/activation_gradient.h"
#include "ops/chain.h"
#include "ops/dropout.h"
#include "ops/filter_gradient.h"
#include "ops/loss.h"
#include "ops/norm.h"
#include "ops/pool_gradient.h"
#include "ops/reverse.h"
#include "ops/separable.h"
#include "ops/update.h"
#include "ops/window.h"

#include <stdlib.h>

// The largest blocks of a product have 128 rows or columns.
enum { WIDEST_VECTOR = 16, BEYOND_BLOCK = 132, FEW_CHANNELS = 32, FEW_IMAGES = 2 };

// At least `least`, with the same remainder in vectors.
static int shorten(int length, int least) {
    return length <= least ? length : least + (length - least) % WIDEST_VECTOR;
}

static void set_row_length(ct_view *view, int length) {
    if (view->block && ct_row_length(&view->shape) > 1)
        view->shape.dims[view->shape.rank - 1] = length;
}

// ---- Windows ----

// A window's input and its output, whichever way the operator runs.
typedef struct images {
    int *input, *output;
} images;

static images forwards(ct_miniature *m) {
    return (images){m->inputs->shape.dims, m->output.shape.dims};
}

static images backwards(ct_miniature *m) {
    return (images){m->output.shape.dims, m->inputs->shape.dims};
}

// An output pixel goes with a stride of input pixels, which leaves the padding as it is. The
// output has at least `pixels`, where the batch allows.
static void shrink_images(images both, const ct_window *window, int pixels) {
    int *input = both.input, *output = both.output;
    const int most[2] = {output[CT_BATCH] > 1 ? 6 : 11, 13};
    for (int side = 0; side < 2; side++) {
        int spare = CT_MIN(output[CT_HEIGHT + side] - most[side],
                           (input[CT_HEIGHT + side] - most[side]) / window->stride[side]);
        output[CT_HEIGHT + side] -= CT_MAX(spare, 0);
        input[CT_HEIGHT + side] -= CT_MAX(spare, 0) * window->stride[side];
    }
    int count = CT_MAX(ct_divide_up(pixels, output[CT_HEIGHT] * output[CT_WIDTH]), FEW_IMAGES);
    input[CT_BATCH] = output[CT_BATCH] = CT_MIN(output[CT_BATCH], count);
}

static void shrink_pool(ct_miniature *m, ct_shrinking how) {
    bool gradient = m->operation.op == &ct_pool_gradient_op;
    images both = gradient ? backwards(m) : forwards(m);
    shrink_images(both, &m->operation.as.pool.window, 1);
    if (how == CT_SHRINK_ALL)
        both.input[CT_CHANNELS] = both.output[CT_CHANNELS] =
            shorten(both.input[CT_CHANNELS], FEW_CHANNELS);
    if (gradient && m->inputs[CT_POOLED_INPUT].block)
        m->inputs[CT_POOLED_INPUT].shape = m->output.shape;
}

// ---- Products ----

static void shrink_convolution(ct_operation *operation, images both, int *filter,
                               cleat_filter_layout layout, ct_shrinking how) {
    const ct_window *window = &operation->as.conv.window;
    int *groups = &operation->as.conv.groups;
    int *channels = &both.input[CT_CHANNELS], *filters = &both.output[CT_CHANNELS];
    shrink_images(both, window, BEYOND_BLOCK);
    if (how != CT_SHRINK_ALL)
        return;
    if (*groups == 1) {
        bool pointwise = window->size[0] == 1 && window->size[1] == 1;
        *channels = shorten(*channels, pointwise ? BEYOND_BLOCK : FEW_CHANNELS);
        *filters = shorten(*filters, BEYOND_BLOCK);
    } else {
        int kept = shorten(*groups, *groups == *channels ? FEW_CHANNELS : FEW_IMAGES);
        *channels = *channels / *groups * kept;
        *filters = *filters / *groups * kept;
        *groups = kept;
    }
    filter[layout == CLEAT_FILTER_OHWI ? 0 : 3] = *filters;
    filter[layout == CLEAT_FILTER_OHWI ? 3 : 2] = *channels / *groups;
}

static void shrink_conv(ct_miniature *m, ct_shrinking how) {
    images both = m->operation.op == &ct_conv2d_op ? forwards(m) : backwards(m);
    shrink_convolution(&m->operation, both, m->inputs[CT_WEIGHTS].shape.dims,
                       m->operation.as.conv.layout, how);
}

static void shrink_filter_gradient(ct_miniature *m, ct_shrinking how) {
    images both = {m->inputs[CT_INPUT].shape.dims, m->inputs[CT_WEIGHTS].shape.dims};
    shrink_convolution(&m->operation, both, m->output.shape.dims, CLEAT_FILTER_HWIO, how);
}

static void shrink_separable(ct_miniature *m, ct_shrinking how) {
    ct_window window = ct_separable_window(&m->operation);
    (void)how;
    shrink_images(forwards(m), &window, BEYOND_BLOCK);
}

static void set_matrices(ct_view *view, int rows, int columns, bool transposed) {
    cleat_shape *shape = &view->shape;
    for (int axis = 0; axis < shape->rank - 2; axis++)
        shape->dims[axis] = CT_MIN(shape->dims[axis], FEW_IMAGES);
    shape->dims[shape->rank - 2] = transposed ? columns : rows;
    shape->dims[shape->rank - 1] = transposed ? rows : columns;
}

// Up to 256 work-items share the sums of a few rows, a vector at a time.
static void shrink_gemm(ct_miniature *m, ct_shrinking how) {
    enum { FEW_ROWS = 3, BEYOND_LANES = 1028 };
    const cleat_shape *a = &m->inputs[CT_INPUT].shape, *output = &m->output.shape;
    bool transpose_a = m->operation.as.gemm.transpose_a;
    int rows = shorten(output->dims[output->rank - 2], BEYOND_BLOCK);
    int columns = ct_row_length(output), depth = a->dims[a->rank - 1 - transpose_a];
    if (how == CT_SHRINK_ALL) {
        columns = shorten(columns, BEYOND_BLOCK);
        depth = shorten(depth, rows <= FEW_ROWS || columns == 1 ? BEYOND_LANES : BEYOND_BLOCK);
    }
    set_matrices(&m->inputs[CT_INPUT], rows, depth, transpose_a);
    set_matrices(&m->inputs[CT_WEIGHTS], depth, columns, m->operation.as.gemm.transpose_b);
    set_matrices(&m->output, rows, columns, false);
}

// A residual may be shorter than the output, and then stays so.
static void follow_output(ct_miniature *m, int old_columns) {
    ct_view *residual = &m->inputs[CT_RESIDUAL];
    int columns = ct_row_length(&m->output.shape), length = ct_row_length(&residual->shape);
    if (columns < old_columns)
        length = length == old_columns ? columns : CT_MIN(shorten(length, WIDEST_VECTOR), columns);
    if (residual->block) {
        residual->shape = m->output.shape;
        set_row_length(residual, length);
    }
    set_row_length(&m->inputs[CT_BIAS], columns);
    set_row_length(&m->inputs[CT_SLOPES], columns);
}

// ---- Axis by axis ----

// From the last axis, which work-items may share, until there are enough elements.
static cleat_shape shrink_axes(const cleat_shape *shape, ct_shrinking how) {
    enum { BEYOND_LANES = 260, ENOUGH = 512 };
    cleat_shape small = *shape;
    int elements = 1;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        int *size = &small.dims[axis];
        *size = how == CT_SHRINK_ALL && elements >= ENOUGH
                    ? CT_MIN(*size, 3)
                    : shorten(*size, elements == 1 ? BEYOND_LANES : WIDEST_VECTOR);
        elements *= *size;
    }
    return small;
}

static bool broadcasts(const cleat_shape *from, const cleat_shape *to) {
    for (int back = 1; back <= from->rank; back++) {
        int size = from->dims[from->rank - back];
        if (size != 1 && (back > to->rank || size != to->dims[to->rank - back]))
            return false;
    }
    return true;
}

// Every tensor's shape broadcasts to that of `largest`, which is one of them.
static void shrink_with(ct_miniature *m, const ct_view *largest, ct_shrinking how) {
    for (int i = 0; i < m->input_count; i++)
        if (!broadcasts(&m->inputs[i].shape, &largest->shape))
            return;
    const cleat_shape small = shrink_axes(&largest->shape, how);
    for (int i = 0; i <= m->input_count; i++) {
        cleat_shape *shape = i < m->input_count ? &m->inputs[i].shape : &m->output.shape;
        for (int back = 1; back <= CT_MIN(shape->rank, small.rank); back++)
            if (shape->dims[shape->rank - back] > 1)
                shape->dims[shape->rank - back] = small.dims[small.rank - back];
    }
}

static void shrink_elementwise(ct_miniature *m, ct_shrinking how) {
    shrink_with(m, &m->output, how);
}

static void shrink_loss(ct_miniature *m, ct_shrinking how) {
    shrink_with(m, m->inputs, how);
}

static void shrink_weight_sums(ct_miniature *m, ct_shrinking how) {
    ct_update_desc desc;
    CT_GET_OWN(&m->operation, &desc);
    shrink_with(m, m->inputs, how);
    ct_weight_sums_op.prepare(&desc, (const cleat_shape *[]){&m->inputs->shape}, 1, &m->operation,
                              &m->output.shape);
}

static void shrink_reduction(ct_miniature *m, ct_shrinking how) {
    const cleat_shape input = m->inputs->shape = shrink_axes(&m->inputs->shape, how);
    bool keeps_dims = m->output.shape.rank == input.rank;
    for (int axis = 0, kept = 0; axis < input.rank; axis++) {
        bool reduced = m->operation.as.reduce.axes[axis];
        if (keeps_dims || !reduced)
            m->output.shape.dims[kept++] = reduced ? 1 : input.dims[axis];
    }
}

// Sums down the rows need enough of those for several parts, and sums along a row a long one.
static void shrink_norm(ct_miniature *m, ct_shrinking how) {
    enum { LONG = 1028, FEW_ROWS = 20 };
    const ct_operator *op = m->operation.op;
    bool along =
        op == &ct_layer_norm_op || op == &ct_row_moments_op || op == &ct_layer_norm_gradient_op;
    bool down =
        op == &ct_moments_op || op == &ct_batch_norm_sums_op || op == &ct_layer_norm_sums_op;
    int rows = shorten(ct_row_count(&m->inputs->shape), along ? FEW_ROWS : LONG);
    int channels = ct_row_length(&m->inputs->shape);
    if (how == CT_SHRINK_ALL)
        channels = shorten(channels, along ? LONG : FEW_CHANNELS);
    const cleat_shape whole = CLEAT_SHAPE(rows, channels), row_moments = CLEAT_SHAPE(rows, 2);
    for (int i = 0; i < CT_NORM_OPERANDS; i++) {
        if (m->inputs[i].block && (i == CT_NORM_INPUT || i == CT_NORM_OTHER))
            m->inputs[i].shape = whole;
        else if (i == CT_NORM_SUMS && op == &ct_layer_norm_sums_op)
            m->inputs[i].shape = row_moments;
        else
            set_row_length(&m->inputs[i], channels);
    }
    if (down)
        set_row_length(&m->output, channels);
    else
        m->output.shape = op == &ct_row_moments_op ? row_moments : whole;
}

// ---- Moving data ----

// Gives by how much. Every remainder stays, and so do those of axes that a kernel merges.
static int shorten_axis(cleat_shape *shape, int axis) {
    int cut = shape->dims[axis] - shorten(shape->dims[axis], WIDEST_VECTOR);
    shape->dims[axis] -= cut;
    return cut;
}

// For an operator that asks only that some axes are equally long.
static void shrink_each_axis(ct_miniature *m, ct_shrinking how) {
    (void)how;
    for (int i = 0; i <= m->input_count; i++) {
        cleat_shape *shape = i < m->input_count ? &m->inputs[i].shape : &m->output.shape;
        for (int axis = 0; axis < shape->rank; axis++)
            shorten_axis(shape, axis);
    }
}

static void shrink_concat(ct_miniature *m, ct_shrinking how) {
    int axis = m->operation.as.concat_axis;
    shrink_each_axis(m, how);
    m->output.shape.dims[axis] = 0;
    for (int i = 0; i < m->input_count; i++)
        m->output.shape.dims[axis] += m->inputs[i].shape.dims[axis];
}

static void shrink_pad(ct_miniature *m, ct_shrinking how) {
    (void)how;
    for (int axis = 0; axis < m->output.shape.rank; axis++)
        m->output.shape.dims[axis] -= shorten_axis(&m->inputs->shape, axis);
}

static void shrink_slice(ct_miniature *m, ct_shrinking how) {
    bool gradient = m->operation.op == &ct_slice_gradient_op;
    cleat_shape *whole = gradient ? &m->output.shape : &m->inputs->shape;
    cleat_shape *part = gradient ? &m->inputs->shape : &m->output.shape;
    (void)how;
    for (int axis = 0; axis < part->rank; axis++) {
        ct_axis_source *from = &m->operation.as.rearrange[axis];
        int cut = shorten_axis(part, axis) * abs(from->step);
        whole->dims[axis] -= cut;
        from->start -= from->step < 0 ? cut : 0;
    }
}

static const struct {
    const ct_operator *op;
    void (*shrink)(ct_miniature *m, ct_shrinking how);
} rules[] = {
    {&ct_conv2d_op, shrink_conv},
    {&ct_transposed_conv2d_op, shrink_conv},
    {&ct_filter_gradient_op, shrink_filter_gradient},
    {&ct_gemm_op, shrink_gemm},
    {&ct_separable_op, shrink_separable},
    {&ct_pool2d_op, shrink_pool},
    {&ct_pool_gradient_op, shrink_pool},
    {&ct_reduce_op, shrink_reduction},
    {&ct_activation_op, shrink_elementwise},
    {&ct_activation_gradient_op, shrink_elementwise},
    {&ct_unary_op, shrink_elementwise},
    {&ct_binary_op, shrink_elementwise},
    {&ct_select_op, shrink_elementwise},
    {&ct_convert_op, shrink_elementwise},
    {&ct_chain_op, shrink_elementwise},
    {&ct_softmax_op, shrink_elementwise},
    {&ct_dropout_op, shrink_elementwise},
    {&ct_update_op, shrink_elementwise},
    {&ct_weight_sums_op, shrink_weight_sums},
    {&ct_loss_op, shrink_loss},
    {&ct_moments_op, shrink_norm},
    {&ct_batch_norm_op, shrink_norm},
    {&ct_batch_norm_sums_op, shrink_norm},
    {&ct_batch_norm_gradient_op, shrink_norm},
    {&ct_row_moments_op, shrink_norm},
    {&ct_layer_norm_op, shrink_norm},
    {&ct_layer_norm_sums_op, shrink_norm},
    {&ct_layer_norm_gradient_op, shrink_norm},
    {&ct_transpose_op, shrink_each_axis},
    {&ct_broadcast_op, shrink_each_axis},
    {&ct_resize_op, shrink_each_axis},
    {&ct_resize_gradient_op, shrink_each_axis},
    {&ct_gather_op, shrink_each_axis},
    {&ct_gather_gradient_op, shrink_each_axis},
    {&ct_concat_op, shrink_concat},
    {&ct_pad_op, shrink_pad},
    {&ct_slice_op, shrink_slice},
    {&ct_slice_gradient_op, shrink_slice},
};

void ct_shrink(ct_miniature *miniature, ct_shrinking how) {
    const ct_operator *op = miniature->operation.op;
    int columns = ct_row_length(&miniature->output.shape);
    if (how == CT_SHRINK_NOTHING)
        return;
    for (int i = 0; i < CT_COUNT(rules); i++)
        if (rules[i].op == op)
            rules[i].shrink(miniature, how);
    if (ct_sums_products(&miniature->operation) || op == &ct_separable_op)
        follow_output(miniature, columns);
}

void ct_keep_window(ct_miniature *miniature) {
    ct_problem problem = ct_problem_of(miniature);
    cleat_shape *input = &miniature->inputs->shape;
    const ct_window *window = &miniature->operation.as.conv.window;
    if (miniature->operation.op != &ct_conv2d_op || ct_conv_product(&problem).window ||
        window->size[0] > 1 || window->size[1] > 1 || window->stride[0] > 1)
        return;
    // The images become one, which ends in a line that no output reads.
    int lines = input->dims[CT_BATCH] * input->dims[CT_HEIGHT];
    ct_view *views[] = {miniature->inputs, &miniature->inputs[CT_RESIDUAL], &miniature->output};
    for (int i = 0; i < CT_COUNT(views); i++) {
        views[i]->shape.dims[CT_BATCH] = 1;
        views[i]->shape.dims[CT_HEIGHT] = lines + (i == 0);
    }
}
