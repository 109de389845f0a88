// The operators as plain double-precision loops, written from their definitions in cleat/ops.h.
//
// Beside each value goes a bound on how far a correct fp32 implementation may lie from it, in
// whatever order it adds. Bounds carry from operands to results, so they hold for whole graphs.
#ifndef TESTS_REFERENCE_H
#define TESTS_REFERENCE_H

#include "base/arena.h"

#include <cleat/ops.h>
#include <float.h>

typedef struct reference_cell {
    double value;
    double error;
    int64_t integer; // In a tensor of plain integers or of CLEAT_BOOL: `value`, with every digit.
} reference_cell;

// Zeroed, it is float32.
typedef struct reference_type {
    cleat_dtype dtype;
    cleat_quantisation quantisation;
} reference_type;

typedef struct reference_tensor {
    cleat_shape shape;
    int count;
    reference_cell *cells; // Dense and row-major. They hold the real numbers.
    reference_type type;
} reference_tensor;

// `descriptor` is the operator's cleat_*_desc, and must be valid. `operands` are in the order of
// its primitive's arguments, with NULL for one that is left out, and NULL after the last.
typedef reference_tensor reference_operator(ct_arena *arena, const void *descriptor,
                                            const reference_tensor *const *operands);

reference_operator reference_activation, reference_softmax, reference_binary;
reference_operator reference_unary, reference_reduce, reference_loss;
reference_operator reference_transpose, reference_slice, reference_broadcast;
reference_operator reference_gemm, reference_conv2d, reference_pool2d;
reference_operator reference_transposed_conv2d, reference_filter_gradient;
reference_operator reference_pad, reference_concat, reference_reshape, reference_resize;
reference_operator reference_convert, reference_select, reference_gather;
reference_operator reference_arg_reduce, reference_cumsum, reference_dynamic_range;
reference_operator reference_batch_norm, reference_layer_norm, reference_dropout;

// ---- What the loops are made of ----

// OpenCL's allowance for erf and pow, the loosest of the functions that the operators need.
#define REFERENCE_FUNCTION_ERROR (16 * FLT_EPSILON)

// Tensors of exact zeros. The first is float32.
reference_tensor reference_zeros(ct_arena *arena, cleat_shape shape);
reference_tensor reference_typed(ct_arena *arena, cleat_shape shape, reference_type type);

typedef struct reference_index {
    int at[CLEAT_MAX_RANK];
} reference_index;

// The index of the cell at `position` in row-major order.
reference_index reference_unravel(const cleat_shape *shape, int position);
reference_cell *reference_at(const reference_tensor *tensor, reference_index index);
#define REFERENCE_AT(tensor, ...) (*reference_at(tensor, (reference_index){{__VA_ARGS__}}))

// The cell that NumPy's broadcasting puts at `index` in a tensor of `rank` axes.
reference_cell reference_broadcast_cell(const reference_tensor *tensor, int rank,
                                        reference_index index);
cleat_shape reference_broadcast_shape(cleat_shape a, cleat_shape b);
// From one element to the next along `axis`, in a dense tensor.
int reference_step(const cleat_shape *shape, int axis);
// `axis` may count from the end.
int reference_axis(const cleat_shape *shape, int axis);

reference_cell reference_exact(double value);
reference_cell reference_near(double value, double error);
reference_cell reference_integer(int64_t value);

// Whether `a` lies beyond `b`: above it if `largest`, and otherwise below.
bool reference_beyond(reference_cell a, reference_cell b, bool largest);
// The larger or the smaller, with the error of either.
reference_cell reference_extreme(reference_cell a, reference_cell b, bool largest);

// A sum of products. A zeroed one is empty.
typedef struct reference_sum {
    double total;
    double magnitude; // The sum of the terms' absolute values.
    double inherited; // What the errors of the factors can add up to.
    int terms;
} reference_sum;

void reference_add_product(reference_sum *sum, reference_cell a, reference_cell b);
reference_cell reference_total(const reference_sum *sum);

reference_cell reference_activate(cleat_activation activation, cleat_activation_params params,
                                  reference_cell input);

// Both words of Threefry-2x32 with 13 rounds.
void reference_threefry(const uint32_t key[2], uint32_t words[2]);

// ---- Types ----

bool reference_is_quantised(reference_type type);
// Plain integers, which CLEAT_BOOL is not.
bool reference_is_plain(reference_type type);
// Whether cells of the type have their `integer`.
bool reference_is_whole(reference_type type);
bool reference_same_type(reference_type a, reference_type b);
// The type that all the operands share, until NULL, or else float32.
reference_type reference_shared_type(const reference_tensor *const *operands);
// The ends of the range of elements, for an integer type or CLEAT_BOOL.
int64_t reference_least(cleat_dtype dtype);
int64_t reference_greatest(cleat_dtype dtype);
// The scale of the cell at `position`, in a quantised tensor.
double reference_scale(const reference_tensor *tensor, int position);

// The float16 nearest to `value`, with ties to even, and without overflow.
double reference_half(double value);
// Sets the cell at `position` to what converting the real number `cell` to the type gives.
void reference_store(reference_tensor *tensor, int position, reference_cell cell);
// The tensor as fp32 arithmetic sees it: its errors cover the rounding of its numbers to float32.
const reference_tensor *reference_real(ct_arena *arena, const reference_tensor *tensor);
// The tensor itself if it has `type`, and otherwise reference_real.
const reference_tensor *reference_read_for(ct_arena *arena, const reference_tensor *tensor,
                                           reference_type type);

// Arithmetic on plain integers. A divisor is not 0, and an exponent not negative.
int64_t reference_wrap(cleat_dtype dtype, uint64_t bits);
int64_t reference_integer_unary(cleat_unary_op op, cleat_dtype dtype, int64_t x);
int64_t reference_integer_binary(cleat_binary_op op, cleat_dtype dtype, int64_t a, int64_t b);

#endif
