// Matrix multiplication.
#include "base/descriptor.h"
#include "ops/activation.h"
#include "ops/outer.h"

static int matrix_count(const cleat_shape *shape) {
    return ct_product_of_dims(shape, 0, shape->rank - 2);
}

static int stored_rows(const cleat_shape *shape) {
    return shape->dims[shape->rank - 2];
}

static int matrix_stride(const ct_view *view) {
    return matrix_count(&view->shape) > 1 ? stored_rows(&view->shape) * view->row_stride : 0;
}

ct_product ct_gemm_product(const ct_problem *problem) {
    const ct_view *a = &problem->inputs[CT_INPUT], *b = &problem->inputs[CT_WEIGHTS];
    const cleat_shape *output = &problem->output.shape;
    bool transpose_a = problem->operation->as.gemm.transpose_a;
    bool transpose_b = problem->operation->as.gemm.transpose_b;
    int depth = transpose_a ? stored_rows(&a->shape) : ct_row_length(&a->shape);
    // As in BLAS, the operands are not read when alpha is 0.
    if (problem->operation->as.gemm.alpha == 0)
        depth = 0;
    ct_product product = {
        .problem = problem,
        .batch = matrix_count(output),
        .rows = stored_rows(output),
        .columns = ct_row_length(output),
        .depth = depth,
        .tap_channels = depth,
        .input = *a,
        .input_step = matrix_stride(a),
        .input_depth_stride = transpose_a ? a->row_stride : 1,
        .weights = {*b, matrix_count(&b->shape), depth, ct_row_length(output), matrix_stride(b),
                    transpose_b ? 1 : b->row_stride, transpose_b ? b->row_stride : 1},
        .row_step = stored_rows(output),
    };
    if (transpose_a) {
        product.input.row_stride = 1;
    } else if (product.weights.batch == 1) {
        // With one right matrix, the batch is just more rows.
        product.rows *= product.batch;
        product.batch = 1;
        product.input_step = 0;
    }
    return product;
}

static cleat_status find_batch(const cleat_shape *a, const cleat_shape *b, cleat_shape *output) {
    cleat_shape a_batch = *a, b_batch = *b;
    a_batch.rank -= 2;
    b_batch.rank -= 2;
    bool a_single = matrix_count(a) == 1, b_single = matrix_count(b) == 1;
    if (!a_single && !b_single && !ct_same_shape(&a_batch, &b_batch))
        return CT_INVALID("a is %s and b is %s: their batch axes must be the same, unless one of "
                          "them holds a single matrix",
                          CT_SHAPE_TEXT(a), CT_SHAPE_TEXT(b));
    const cleat_shape *batch = a_single ? &b_batch : &a_batch;
    *output = (cleat_shape){a->rank > b->rank ? a->rank : b->rank, {1, 1, 1, 1, 1, 1}};
    for (int back = 1; back <= batch->rank; back++)
        output->dims[output->rank - 2 - back] = batch->dims[batch->rank - back];
    return CLEAT_OK;
}

static cleat_status prepare(const void *given, const cleat_shape *const *inputs, int input_count,
                            ct_operation *operation, cleat_shape *output) {
    (void)input_count;
    cleat_gemm_desc desc;
    CT_TRY(CT_READ_DESCRIPTOR(&desc, given));
    const cleat_shape *a = inputs[CT_INPUT], *b = inputs[CT_WEIGHTS], *c = inputs[CT_RESIDUAL];
    if (a->rank < 2 || b->rank < 2)
        return CT_INVALID("a is %s and b is %s, but both must be matrices, of rank 2 or more",
                          CT_SHAPE_TEXT(a), CT_SHAPE_TEXT(b));
    int a_depth = desc.transpose_a ? stored_rows(a) : ct_row_length(a);
    int b_depth = desc.transpose_b ? ct_row_length(b) : stored_rows(b);
    if (a_depth != b_depth)
        return CT_INVALID("a is %s%s, so K is %d, but b is %s%s, so K is %d", CT_SHAPE_TEXT(a),
                          desc.transpose_a ? " transposed" : "", a_depth, CT_SHAPE_TEXT(b),
                          desc.transpose_b ? " transposed" : "", b_depth);
    CT_TRY(find_batch(a, b, output));
    output->dims[output->rank - 2] = desc.transpose_a ? ct_row_length(a) : stored_rows(a);
    output->dims[output->rank - 1] = desc.transpose_b ? stored_rows(b) : ct_row_length(b);
    if (c && !ct_same_shape(c, output))
        return CT_INVALID("c is %s, but the product is %s", CT_SHAPE_TEXT(c),
                          CT_SHAPE_TEXT(output));
    if (!c && desc.beta != 0)
        return CT_INVALID("beta is %g, but there is no c for it to scale", desc.beta);
    CT_TRY(ct_check_bias(inputs[CT_BIAS], ct_row_length(output)));

    operation->as.gemm.alpha = desc.alpha ? *desc.alpha : 1;
    operation->as.gemm.beta = desc.beta;
    operation->as.gemm.transpose_a = desc.transpose_a;
    operation->as.gemm.transpose_b = desc.transpose_b;
    return ct_read_activation(desc.activation, &desc.activation_params, &operation->activation);
}

static const ct_variant variants[] = {
    CT_VARIANT(matvec),       CT_VARIANT(outer_local),
    CT_VARIANT(outer_staged), CT_VARIANT(outer_register),
    CT_VARIANT(dot_tile),     CT_VARIANT(sub_group),
    CT_VARIANT(local_tile),   CT_VARIANT(register_tile),
    CT_VARIANT(clblast),      {"generic", NULL, ct_emit_generic_product},
};

static const char *const required[] = {"a", "b", NULL};

const ct_operator ct_gemm_op = {.name = "gemm",
                                .required_inputs = required,
                                .prepare = prepare,
                                .variants = variants,
                                .flops = ct_product_flops,
                                .converts = true};
