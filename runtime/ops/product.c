#include "ops/product.h"

#include "base/numbers.h"
#include "kernel_sources.h"
#include "ops/activation.h"
#include "ops/elementwise.h"
#include "ops/pack.h"
#include "ops/window.h"

ct_product ct_product_of(const ct_problem *problem) {
    return problem->operation->op == &ct_gemm_op ? ct_gemm_product(problem)
                                                 : ct_conv_product(problem);
}

double ct_product_flops(const ct_problem *problem) {
    return 2.0 * ct_elements(&problem->output.shape) * ct_product_of(problem).depth;
}

cleat_status ct_check_bias(const cleat_shape *bias, int columns) {
    if (bias && !ct_same_shape(bias, &CLEAT_SHAPE(columns)))
        return CT_INVALID("the bias is %s, but it must be [%d], one for each output channel",
                          CT_SHAPE_TEXT(bias), columns);
    return CLEAT_OK;
}

ct_product ct_prepare_product(ct_schedule *schedule, const ct_problem *problem, int vector) {
    ct_product product = ct_product_of(problem);
    if (problem->operation->op == &ct_conv2d_op)
        product.weights.view = ct_make_dense(schedule, &product.weights.view, vector);
    return product;
}

// Transposing is packing with the roles swapped, into one panel as wide as the depth.
static ct_packing left_packing(const ct_product *product, int vector) {
    return (ct_packing){.source = {.view = product->input,
                                   .batch = product->input_step ? product->batch : 1,
                                   .depth = product->rows,
                                   .columns = product->depth,
                                   .batch_stride = product->input_step,
                                   .depth_stride = product->input.row_stride,
                                   .column_stride = product->input_depth_stride},
                        .width = (int)ct_round_up(product->depth, vector),
                        .padded_depth = product->rows};
}

bool ct_left_rows_possible(const ct_target *target, const ct_product *product) {
    ct_packing packing = left_packing(product, 16);
    return product->depth > 0 &&
           (product->input_depth_stride == 1 || ct_packing_fits(target, &packing));
}

void ct_make_left_rows(ct_schedule *schedule, ct_product *product, int vector) {
    if (product->input_depth_stride == 1)
        return;
    ct_packing packing = left_packing(product, vector);
    product->input = ct_pack(schedule, &packing, vector);
    product->input_step = product->input_step ? (int)ct_packed_size(&packing) : 0;
    product->input_depth_stride = 1;
}

bool ct_left_is_aligned(const ct_product *product) {
    const ct_view *input = &product->input;
    return (input->offset | input->row_stride | product->input_step | product->tap_channels) % 4 ==
           0;
}

void ct_pass_epilogue(ct_schedule *schedule, ct_step *step, const ct_problem *problem, int vector,
                      bool whole) {
    const ct_operation *operation = problem->operation;
    const ct_view *inputs = problem->inputs, *output = &problem->output;
    bool is_gemm = operation->op == &ct_gemm_op, has_slopes = inputs[CT_SLOPES].block != 0;
    ct_view bias =
        inputs[CT_BIAS].block ? inputs[CT_BIAS] : ct_zeros(schedule, ct_row_length(&output->shape));
    int residual_columns =
        inputs[CT_RESIDUAL].block ? ct_row_length(&inputs[CT_RESIDUAL].shape) : 0;
    const ct_view views[] = {*output, residual_columns ? inputs[CT_RESIDUAL] : *output, bias,
                             has_slopes ? inputs[CT_SLOPES] : bias};
    whole = whole && residual_columns % vector == 0;
    for (int i = 0; i < CT_COUNT(views); i++) {
        whole = whole && (vector != 4 || ct_is_aligned(&views[i]));
        ct_pass_view(step, &views[i]);
    }
    CT_PASS_INTS(step, residual_columns);
    CT_PASS_FLOATS(step, is_gemm ? operation->as.gemm.alpha : 1,
                   is_gemm ? operation->as.gemm.beta : 1, operation->activation.parameters[0],
                   operation->activation.parameters[1]);

    ct_define(step, "WHOLE", whole);
    ct_define(step, "SLOPES", has_slopes);
    ct_define_activation(step, &operation->activation);
}

void ct_pass_product(ct_schedule *schedule, ct_step *step, const ct_product *product,
                     const ct_view *weights, int weights_step, int vector, bool whole) {
    ct_define(step, "WINDOWED", product->window != NULL);
    CT_PASS_INTS(step, product->rows, product->columns, product->depth, product->tap_channels);
    CT_PASS_INTS(step, product->input_step, product->weights.batch > 1 ? weights_step : 0,
                 product->row_step, product->column_step);
    ct_pass_view(step, &product->input);
    ct_pass_view(step, weights);
    ct_pass_epilogue(schedule, step, product->problem, vector,
                     whole && product->columns % vector == 0);
    if (product->window)
        ct_pass_window(step, product->window, product->problem);
}

void ct_emit_generic_product(ct_schedule *schedule, const ct_problem *problem,
                             const ct_tile *tile) {
    // Without a tile's reuse, each multiply-add waits for two loads.
    enum { STEP_WORK = 8 };
    ct_product product = ct_prepare_product(schedule, problem, tile->vector);
    const ct_matrix *weights = &product.weights;
    ct_step *step = ct_add_step(schedule, &ct_product_generic_source, 1);
    ct_pass_grid(schedule, step, product.columns, product.rows, product.batch,
                 STEP_WORK * (product.depth + 1.0));
    ct_pass_product(schedule, step, &product, &weights->view, weights->batch_stride, 1, true);
    CT_PASS_INTS(step, product.input_depth_stride, weights->depth_stride, weights->column_stride,
                 0);
}
