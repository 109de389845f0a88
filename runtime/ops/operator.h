// An operator: the rule for its shapes, and a table of the ways to run it.
#ifndef CT_OPS_OPERATOR_H
#define CT_OPS_OPERATOR_H

#include "ops/schedule.h"

#include <cleat/ops.h>

#include <string.h>

// Identity, ReLU and ReLU6 keep their kind, and have their limits in `parameters` as a clamp does.
typedef struct ct_activation {
    cleat_activation kind;
    float parameters[2];
} ct_activation;

// Pairs are {height, width}.
typedef struct ct_window {
    int size[2], stride[2], dilation[2], pad_before[2];
} ct_window;

// Along one axis of a copy, element i is element start + i * step along the input's `axis`.
typedef struct ct_axis_source {
    int axis, start, step;
} ct_axis_source;

// The operands of a GEMM or a convolution. The last three come from fusion, or for a GEMM from `c`.
// CT_LOOKUP is a constant that gives, for each byte of an 8-bit result, the one to write instead.
enum { CT_INPUT, CT_WEIGHTS, CT_BIAS, CT_RESIDUAL, CT_SLOPES, CT_LOOKUP, CT_PRODUCT_OPERANDS };

typedef struct ct_operator ct_operator;

// One use of an operator, checked and with its defaults filled in.
typedef struct ct_operation {
    const ct_operator *op;
    ct_activation activation; // For the operators that end in one.
    bool exact;               // Its operands and its result are plain integers or booleans.
    // For a product whose residual is added after its activation. A sum of 8-bit tensors ends in
    // `clamp`.
    struct {
        bool present;
        ct_activation clamp;
    } late_residual;
    ct_type rounded; // What an 8-bit product is rounded to before such a sum, or a look-up.
    union {
        struct {
            float alpha, beta;
            bool transpose_a, transpose_b;
        } gemm;
        struct {
            ct_window window;
            int groups;
            cleat_filter_layout layout;
        } conv;
        struct {
            ct_window window;
            bool largest, count_padding;
            // For the gradient of a maximum: the padding is a pad's `border`, which may win a tie.
            bool has_border;
            float border;
        } pool;
        struct {
            int axis;
            float scale;
            bool logarithm;
        } softmax;
        struct {
            int before[CLEAT_MAX_RANK];
            double value;
        } pad;
        struct {
            bool nearest, align_corners, half_pixel_centers, fixed_point;
        } resize;
        struct {
            int vector, rounds;
        } peak;
        struct {
            cleat_reduction kind;
            bool axes[CLEAT_MAX_RANK];
        } reduce;
        struct {
            float epsilon;
            bool training;
        } norm;
        ct_axis_source rearrange[CLEAT_MAX_RANK];
        cleat_unary_op unary;
        cleat_binary_op binary;
        const struct ct_chain *chain;
        int concat_axis;
        bool stops_gradient;          // Of a reshape.
        ct_activation differentiated; // By an activation's gradient.
        ct_type converted;
        uint64_t own[12]; // For an operator whose own file declares its parameters.
    } as;
} ct_operation;

// Copies a struct of an operator's own into an operation, and out of one.
#define CT_SET_OWN(operation, parameters)                                                          \
    memcpy((operation)->as.own, parameters, CT_OWN_SIZE(parameters))
#define CT_GET_OWN(operation, parameters)                                                          \
    memcpy(parameters, (operation)->as.own, CT_OWN_SIZE(parameters))
#define CT_OWN_SIZE(parameters)                                                                    \
    sizeof(char[sizeof *(parameters) <= sizeof(uint64_t[12]) ? (int)sizeof *(parameters) : -1])

// An operation whose tensors have their places. Its output is never empty.
typedef struct ct_problem {
    const ct_operation *operation;
    const ct_view *inputs;
    int input_count;
    ct_view output;
} ct_problem;

typedef struct ct_variant ct_variant;

// A variant with its parameters.
typedef struct ct_candidate {
    const ct_variant *variant;
    ct_tile tile;
    double cost; // Orders the candidates of one variant, the lowest first.
    char name[CT_VARIANT_NAME_SIZE];
} ct_candidate;

// It points into itself, so it cannot be copied.
typedef struct ct_candidates {
    ct_candidate *items; // In `usual`, until further candidates outgrow that and move to `arena`.
    int count, capacity;
    ct_candidate usual[64];
    ct_arena *arena;
    bool overflowed;
    const char *wanted;
    const ct_variant *variant; // The one that is proposing.
} ct_candidates;

// A variant may hand parts of its work to other operators' best candidates. Their lists are noted
// as it emits, and given out again in that order, so that it chooses alike for a miniature.
typedef struct ct_inner_lists {
    ct_arena *arena;
    CT_LIST(ct_candidates *) noted;
    int next;
    bool listing;    // What a variant lists while it proposes is not noted.
    bool incomplete; // Memory ran out.
} ct_inner_lists;

struct ct_variant {
    const char *name;
    // Offers each of its tiles that suits the problem. NULL marks the generic variant, which suits
    // every problem and device, and runs with scalars.
    void (*propose)(const ct_schedule *schedule, const ct_problem *problem, ct_candidates *list);
    void (*emit)(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile);
};

struct ct_operator {
    const char *name;
    // The names of the inputs that must be given, until NULL; later ones may be left out. NULL
    // where all must be given.
    const char *const *required_inputs;
    // Checks the public descriptor against the inputs' shapes, which are NULL where left out.
    cleat_status (*prepare)(const void *desc, const cleat_shape *const *inputs, int input_count,
                            ct_operation *operation, cleat_shape *output);
    // Best first, ending with the generic variant.
    const ct_variant *variants;
    // NULL for one operation for each output element.
    double (*flops)(const ct_problem *problem);
    // Checks the inputs' types, which are float32 where left out, and sets the result's. It is
    // called after `prepare`. NULL takes any types and gives float32.
    cleat_status (*type)(const ct_operation *operation, const ct_type *inputs, int input_count,
                         ct_type *output);
    // Where its result is float32, it can write that as any type instead. Conversions then fuse
    // into it, and the precision f16 makes the result float16.
    bool converts;
};

extern const ct_operator ct_activation_op, ct_binary_op, ct_broadcast_op, ct_concat_op,
    ct_conv2d_op, ct_gemm_op, ct_pad_op, ct_pool2d_op, ct_reduce_op, ct_reshape_op, ct_resize_op,
    ct_slice_op, ct_softmax_op, ct_transpose_op, ct_unary_op, ct_convert_op, ct_reinterpret_op,
    ct_select_op, ct_gather_op, ct_arg_reduce_op, ct_cumsum_op, ct_transposed_conv2d_op;

// An operator's `type` that gives the type of all the inputs, or else float32.
cleat_status ct_keep_type(const ct_operation *operation, const ct_type *inputs, int input_count,
                          ct_type *output);

// Adds a step whose `number` suits the problem: an integer if the operation is exact.
ct_step *ct_add_typed_step(ct_schedule *schedule, const ct_source *source, int vector,
                           const ct_problem *problem);

// Every candidate for the problem, best first.
void ct_list_candidates(const ct_schedule *schedule, const ct_problem *problem,
                        ct_candidates *list);

// Appends those that only the tuner tries. There are hundreds, so a `wanted` other than NULL
// narrows them to the best that start with that name.
cleat_status ct_list_further_candidates(ct_arena *arena, const ct_schedule *schedule,
                                        const ct_problem *problem, const char *wanted,
                                        ct_candidates *list);

// Whether `start` is the whole of a candidate's name, or its start up to a slash.
bool ct_starts_with_name(const char *name, const char *start);

// The doublings and halvings that lead from one tile to the other: 0 only if they are the same.
double ct_tile_distance(const ct_tile *a, const ct_tile *b);

// `format` gives the part of the name after the variant's and a slash.
CT_PRINTF(4)
void ct_offer(ct_candidates *list, const ct_tile *tile, double cost, const char *format, ...);

// The vector widths of at least 4 worth trying on rows of `length`, best first, ending with 0.
typedef struct ct_widths {
    int widths[3];
} ct_widths;
ct_widths ct_vector_widths(const ct_target *target, int length);
// The time to cover such a row, in a kernel that has much to set up for each vector.
double ct_vector_cost(const ct_target *target, int length, int width);
// Offers each width, for a kernel with no other parameter.
void ct_offer_vectors(ct_candidates *list, const ct_target *target, int length);
// The same for a kernel whose steps wait on each other, where two registers at once come first.
void ct_offer_long_vectors(ct_candidates *list, const ct_target *target, int length);

// Turns an axis that may count from the end into an index.
cleat_status ct_resolve_axis(int given, const cleat_shape *shape, int *axis);

#endif
