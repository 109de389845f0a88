#include "ops/miniature.h"

#include "base/numbers.h"
#include "ops/activation_gradient.h"
#include "ops/chain.h"
#include "ops/norm.h"
#include "ops/product.h"
#include "ops/separable.h"
#include "ops/window.h"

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

// An output pixel goes with a stride of input pixels, which leaves the padding as it is. The
// result has at least `pixels`, where the batch allows.
static void shrink_images(ct_miniature *m, const ct_window *window, int pixels) {
    int *input = m->inputs->shape.dims, *output = m->output.shape.dims;
    const int most[2] = {output[CT_BATCH] > 1 ? 6 : 11, 13};
    for (int side = 0; side < 2; side++) {
        int spare = CT_MIN(output[CT_HEIGHT + side] - most[side],
                           (input[CT_HEIGHT + side] - most[side]) / window->stride[side]);
        output[CT_HEIGHT + side] -= CT_MAX(spare, 0);
        input[CT_HEIGHT + side] -= CT_MAX(spare, 0) * window->stride[side];
    }
    int images = CT_MAX(ct_divide_up(pixels, output[CT_HEIGHT] * output[CT_WIDTH]), FEW_IMAGES);
    input[CT_BATCH] = output[CT_BATCH] = CT_MIN(output[CT_BATCH], images);
}

static void shrink_pool(ct_miniature *m, ct_shrinking how) {
    int channels = shorten(ct_row_length(&m->output.shape), FEW_CHANNELS);
    shrink_images(m, &m->operation.as.pool.window, 1);
    if (how == CT_SHRINK_ALL)
        m->inputs->shape.dims[CT_CHANNELS] = m->output.shape.dims[CT_CHANNELS] = channels;
}

// ---- Products ----

static void shrink_conv(ct_miniature *m, ct_shrinking how) {
    const ct_window *window = &m->operation.as.conv.window;
    int *groups = &m->operation.as.conv.groups, *filter = m->inputs[CT_WEIGHTS].shape.dims;
    int *channels = &m->inputs->shape.dims[CT_CHANNELS];
    int *filters = &m->output.shape.dims[CT_CHANNELS];
    bool filters_first = m->operation.as.conv.layout == CLEAT_FILTER_OHWI;
    shrink_images(m, window, BEYOND_BLOCK);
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
    filter[filters_first ? 0 : 3] = *filters;
    filter[filters_first ? 3 : 2] = *channels / *groups;
}

static void shrink_separable(ct_miniature *m, ct_shrinking how) {
    ct_window window = ct_separable_window(&m->operation);
    (void)how;
    shrink_images(m, &window, BEYOND_BLOCK);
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

static void shrink_elementwise(ct_miniature *m, ct_shrinking how) {
    for (int i = 0; i < m->input_count; i++)
        if (!broadcasts(&m->inputs[i].shape, &m->output.shape))
            return;
    const cleat_shape output = m->output.shape = shrink_axes(&m->output.shape, how);
    for (int i = 0; i < m->input_count; i++) {
        cleat_shape *shape = &m->inputs[i].shape;
        for (int back = 1; back <= CT_MIN(shape->rank, output.rank); back++)
            if (shape->dims[shape->rank - back] > 1)
                shape->dims[shape->rank - back] = output.dims[output.rank - back];
    }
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

// The channels stay, and so do all operands that have a value for each.
static void shrink_batch_norm(ct_miniature *m, ct_shrinking how) {
    const cleat_shape input = m->inputs->shape;
    cleat_shape small = input;
    small.rank--;
    small = shrink_axes(&small, how);
    small.rank++;
    if (ct_same_shape(&m->output.shape, &input))
        m->output.shape = small;
    m->inputs->shape = small;
    if (m->input_count > CT_NORM_OTHER && m->inputs[CT_NORM_OTHER].block)
        m->inputs[CT_NORM_OTHER].shape = small;
}

static const struct {
    const ct_operator *op;
    void (*shrink)(ct_miniature *m, ct_shrinking how);
} rules[] = {
    {&ct_moments_op, shrink_batch_norm},
    {&ct_batch_norm_sums_op, shrink_batch_norm},
    {&ct_batch_norm_op, shrink_batch_norm},
    {&ct_batch_norm_gradient_op, shrink_batch_norm},
    {&ct_activation_gradient_op, shrink_elementwise},
    {&ct_conv2d_op, shrink_conv},
    {&ct_gemm_op, shrink_gemm},
    {&ct_separable_op, shrink_separable},
    {&ct_pool2d_op, shrink_pool},
    {&ct_reduce_op, shrink_reduction},
    {&ct_activation_op, shrink_elementwise},
    {&ct_unary_op, shrink_elementwise},
    {&ct_binary_op, shrink_elementwise},
    {&ct_select_op, shrink_elementwise},
    {&ct_convert_op, shrink_elementwise},
    {&ct_chain_op, shrink_elementwise},
    {&ct_softmax_op, shrink_elementwise},
};

void ct_shrink(ct_miniature *miniature, ct_shrinking how) {
    const ct_operator *op = miniature->operation.op;
    int columns = ct_row_length(&miniature->output.shape);
    if (how == CT_SHRINK_NOTHING)
        return;
    for (int i = 0; i < CT_COUNT(rules); i++)
        if (rules[i].op == op)
            rules[i].shrink(miniature, how);
    if (ct_is_product(&miniature->operation) || op == &ct_separable_op)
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
