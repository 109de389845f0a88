// GEMM and convolution seen as one thing, a batch of matrix products, and the variants they share.
// kernels/product.h has the terms.
#ifndef CT_OPS_PRODUCT_H
#define CT_OPS_PRODUCT_H

#include "ops/operator.h"

typedef struct ct_product {
    const ct_problem *problem;
    int batch, rows, columns, depth;
    const ct_window *window; // NULL where the left matrix is the input as it stands.
    int tap_channels;        // The depth, without a window.
    ct_view input;           // Its row stride leads from one row, or pixel, to the next.
    int input_step;          // From one member of the batch to the next.
    int input_depth_stride;
    ct_matrix weights; // Its batch is 1 if one matrix serves them all.
    int row_step, column_step;
    bool unpacked; // A product of outer.h, whose factors are both read as they lie.
} ct_product;

bool ct_is_product(const ct_operation *operation);
// Also true of a transposed convolution and a filter's gradient, whose operands are a product's.
bool ct_sums_products(const ct_operation *operation);

// These take the operation of a GEMM or a convolution.
ct_product ct_gemm_product(const ct_problem *problem);
ct_product ct_conv_product(const ct_problem *problem);
ct_product ct_product_of(const ct_problem *problem);
double ct_product_flops(const ct_problem *problem);
// The axis of the weights, of that rank, along which the output's channels run.
int ct_weights_channel_axis(const ct_operation *operation, int rank);
cleat_status ct_check_bias(const cleat_shape *bias, int columns);

// The product for emitting: a filter whose rows lie apart is first made dense.
ct_product ct_prepare_product(ct_schedule *schedule, const ct_problem *problem, int vector);

// Whether the left matrix can be made contiguous along the depth, and a step that makes it so.
bool ct_left_rows_possible(const ct_target *target, const ct_product *product);
void ct_make_left_rows(ct_schedule *schedule, ct_product *product, int vector);
// Whether it can then be read four aligned steps at a time.
bool ct_left_is_aligned(const ct_product *product);

// Passes PRODUCT_PARAMETERS, with the weights as the kernel reads them. `whole` is as for
// ct_pass_epilogue.
void ct_pass_product(ct_schedule *schedule, ct_step *step, const ct_product *product,
                     const ct_view *weights, int weights_step, const ct_tile *tile, bool whole);

// Passes FLAT_SOURCE(zeros): one tap of the input's zero, to be read in place of the padding.
void ct_pass_zeros(ct_schedule *schedule, ct_step *step, const ct_product *product);

// Adds a step that adds up `parts` float32 sums for each output, and runs the epilogue on them.
// `sums` is [batch][part][row][column], with any row stride.
void ct_emit_finishing(ct_schedule *schedule, const ct_product *product, const ct_view *sums,
                       int parts);

// Offers a tile under `name`, and before it, where that can run, its twin in half arithmetic, whose
// name ends in "h". A tile that is made for halves has only that form.
void ct_offer_tile(ct_candidates *list, const ct_target *target, const ct_product *product,
                   const ct_tile *tile, double cost, const char *name);

#define CT_DECLARE_VARIANT(name)                                                                   \
    void ct_propose_##name(const ct_schedule *, const ct_problem *, ct_candidates *);              \
    void ct_emit_##name(ct_schedule *, const ct_problem *, const ct_tile *)
#define CT_VARIANT(name)                                                                           \
    { #name, ct_propose_##name, ct_emit_##name }

CT_DECLARE_VARIANT(depthwise);
CT_DECLARE_VARIANT(winograd);
CT_DECLARE_VARIANT(matvec);
CT_DECLARE_VARIANT(first_layer);
CT_DECLARE_VARIANT(dot_tile);
CT_DECLARE_VARIANT(sub_group);
CT_DECLARE_VARIANT(local_tile);
CT_DECLARE_VARIANT(register_tile);
CT_DECLARE_VARIANT(clblast);
void ct_emit_generic_product(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile);

#endif
