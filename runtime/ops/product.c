#include "ops/product.h"

#include "base/numbers.h"
#include "kernel_sources.h"
#include "ops/epilogue.h"
#include "ops/filter_gradient.h"
#include "ops/pack.h"
#include "ops/walk.h"
#include "ops/window.h"

bool ct_is_product(const ct_operation *operation) {
    return operation->op == &ct_conv2d_op || operation->op == &ct_gemm_op;
}

bool ct_sums_products(const ct_operation *operation) {
    return ct_is_product(operation) || operation->op == &ct_transposed_conv2d_op ||
           operation->op == &ct_filter_gradient_op;
}

int ct_weights_channel_axis(const ct_operation *operation, int rank) {
    if (operation->op == &ct_gemm_op)
        return rank - 1 - operation->as.gemm.transpose_b;
    return operation->as.conv.layout == CLEAT_FILTER_OHWI ? 0 : rank - 1;
}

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

// A tile's halves need registers beside its floats, which the largest tiles do not have.
void ct_offer_tile(ct_candidates *list, const ct_target *target, const ct_product *product,
                   const ct_tile *tile, double cost, const char *name) {
    enum { MOST_SUMS = 32 };
    // Where nearly all of any tile would be waste, the tuner's time is better spent elsewhere.
    if (target->every_tile && (product->columns == 1 || product->rows == 1))
        return;
    ct_tile twin = *tile;
    twin.half_math = true;
    if (target->half_math && product->input.type.dtype == CLEAT_FLOAT16 &&
        product->weights.view.type.dtype == CLEAT_FLOAT16 &&
        (target->family.cpu || tile->rows * tile->columns <= MOST_SUMS))
        ct_offer(list, &twin, 0.75 * cost, "%sh", name);
    if (!tile->half_math)
        ct_offer(list, tile, cost, "%s", name);
}

void ct_pass_product(ct_schedule *schedule, ct_step *step, const ct_product *product,
                     const ct_view *weights, int weights_step, const ct_tile *tile, bool whole) {
    ct_view left = ct_unscaled(&product->input), right = ct_unscaled(weights);
    ct_define(step, "WINDOWED", product->window != NULL);
    CT_PASS_INTS(step, product->rows, product->columns, product->depth, product->tap_channels);
    CT_PASS_INTS(step, product->input_step, product->weights.batch > 1 ? weights_step : 0,
                 product->row_step, product->column_step);
    ct_pass_input(step, "input", &left);
    ct_pass_input(step, "weights", &right);
    if (tile->half_math) {
        ct_define(step, "HALF_MATH", 1);
        ct_pass_faults(step);
    }
    ct_pass_epilogue(schedule, step, product->problem, tile->vector,
                     whole && product->columns % tile->vector == 0);
    if (product->window)
        ct_pass_window(step, product->window, product->problem);
}

void ct_pass_zeros(ct_schedule *schedule, ct_step *step, const ct_product *product) {
    ct_view zeros = ct_zeros(schedule, product->input.type, product->tap_channels);
    zeros.type = CT_PLAIN(zeros.type.dtype);
    ct_pass_tensor(step, "zeros", &zeros, CT_FLAT);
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
    ct_pass_product(schedule, step, &product, &weights->view, weights->batch_stride, tile, true);
    CT_PASS_INTS(step, product.input_depth_stride, weights->depth_stride, weights->column_stride,
                 0);
}
