// Operators that go along the lines of one axis: the index of an extreme, and running sums. The
// variants read a tile's vector and its work-group.
#include "ops/lines.h"

#include "base/descriptor.h"
#include "base/numbers.h"
#include "kernel_sources.h"
#include "ops/operator.h"

typedef struct line_options {
    int axis;
    bool smallest, exclusive, reverse;
} line_options;

// The input as [outer, length, rows, columns]. Along the last axis, `rows` and `columns` are 1.
typedef struct line_layout {
    line_options options;
    int outer, length, rows, columns;
    bool along_rows;
} line_layout;

static line_layout layout_of(const ct_problem *problem) {
    const cleat_shape *shape = &problem->inputs->shape;
    line_options options;
    CT_GET_OWN(problem->operation, &options);
    bool along_rows = options.axis == shape->rank - 1;
    return (line_layout){.options = options,
                         .outer = ct_product_of_dims(shape, 0, options.axis),
                         .length = shape->dims[options.axis],
                         .rows = ct_product_of_dims(shape, options.axis + 1, shape->rank - 1),
                         .columns = along_rows ? 1 : ct_row_length(shape),
                         .along_rows = along_rows};
}

// Along rows, sharing makes the reads coalesce. Across them it only serves to fill the device.
static void propose_shared(const ct_schedule *schedule, const ct_problem *problem,
                           ct_candidates *list) {
    const ct_target *target = &schedule->target;
    line_layout lines = layout_of(problem);
    ct_tile tile = {.vector = 1, .group_rows = target->family.reduction_lanes, .group_columns = 1};
    if (!lines.along_rows) {
        int64_t enough = (int64_t)4 * target->family.items_to_fill * target->compute_units;
        if (lines.outer * lines.rows * lines.columns >= enough)
            return;
        tile.group_rows = target->family.strided_lanes.group_rows;
        tile.group_columns = target->family.strided_lanes.group_columns;
    }
    if (tile.group_rows > 1 && lines.length >= 2 * tile.group_rows)
        ct_offer(list, &tile, 0, "%dx%d", tile.group_rows, tile.group_columns);
}

static void propose_vectors(const ct_schedule *schedule, const ct_problem *problem,
                            ct_candidates *list) {
    ct_offer_vectors(list, &schedule->target, layout_of(problem).columns);
}

// Passes LINE_PARAMETERS.
static void share_lines(const ct_schedule *schedule, ct_step *step, const ct_problem *problem,
                        const ct_tile *tile) {
    line_layout lines = layout_of(problem);
    int across = ct_divide_up(lines.columns, tile->vector);
    int cells = lines.outer * lines.rows * across;
    ct_define_aligned(step, tile->vector,
                      lines.columns % 4 == 0 && ct_is_aligned(problem->inputs) &&
                          ct_is_aligned(&problem->output));
    ct_share_cells(schedule, step, tile, cells, 8.0 * tile->vector * lines.length);
    CT_PASS_INTS(step, lines.columns, across, lines.rows, cells);
    CT_PASS_INTS(step, lines.length);
}

// The strides that line_start in kernels/lines.h takes, for a view of the input's shape.
static void pass_strides(ct_step *step, const line_layout *lines, const ct_view *view) {
    int strides[CLEAT_MAX_RANK];
    ct_axis_strides(view, strides);
    int axis = lines->options.axis;
    CT_PASS_INTS(step, 1, view->row_stride, axis > 0 ? strides[axis - 1] : 0, strides[axis]);
}

static double flops(const ct_problem *problem) {
    return ct_elements(&problem->inputs->shape);
}

// ---- The index of an extreme ----

static void emit_arg_reduce(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    line_layout lines = layout_of(problem);
    // Scales are positive, so elements are in the order of the numbers that they stand for.
    ct_view input = *problem->inputs;
    input.type = CT_PLAIN(input.type.dtype);
    ct_step *step = ct_add_step(schedule, &ct_arg_reduce_source, tile->vector);
    if (ct_is_exact(input.type))
        ct_compute_exactly(step, input.type.dtype == CLEAT_INT64);
    share_lines(schedule, step, problem, tile);
    ct_pass_tensor(step, "input", &input, CT_FLAT);
    pass_strides(step, &lines, &input);
    ct_pass_output(step, "output", &problem->output);
    CT_PASS_INTS(step, ct_row_length(&problem->output.shape));
    CT_PASS_INTS(step, lines.options.smallest);
}

static cleat_status prepare_arg_reduce(const void *given, const cleat_shape *const *inputs,
                                       int input_count, ct_operation *operation,
                                       cleat_shape *output) {
    (void)input_count;
    cleat_arg_reduce_desc desc;
    CT_TRY(CT_READ_DESCRIPTOR(&desc, given));
    line_options options = {.smallest = desc.smallest};
    CT_TRY(ct_resolve_axis(desc.axis, inputs[0], &options.axis));
    if (inputs[0]->dims[options.axis] == 0)
        return CT_INVALID("axis %d of the input %s is empty, so no element can be picked",
                          desc.axis, CT_SHAPE_TEXT(inputs[0]));
    CT_SET_OWN(operation, &options);
    for (int axis = 0; axis < inputs[0]->rank; axis++)
        if (axis != options.axis)
            output->dims[output->rank++] = inputs[0]->dims[axis];
    return CLEAT_OK;
}

static cleat_status arg_reduce_type(const ct_operation *operation, const ct_type *inputs,
                                    int input_count, ct_type *output) {
    (void)operation, (void)inputs, (void)input_count;
    *output = CT_PLAIN(CLEAT_INT32);
    return CLEAT_OK;
}

static const ct_variant arg_reduce_variants[] = {
    {"shared", propose_shared, emit_arg_reduce},
    {"vector", propose_vectors, emit_arg_reduce},
    {"generic", NULL, emit_arg_reduce},
};

const ct_operator ct_arg_reduce_op = {.name = "arg_reduce",
                                      .prepare = prepare_arg_reduce,
                                      .variants = arg_reduce_variants,
                                      .flops = flops,
                                      .type = arg_reduce_type};

// ---- Running sums ----

static void emit_cumsum(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    line_layout lines = layout_of(problem);
    ct_step *step = ct_add_typed_step(schedule, &ct_cumsum_source, tile->vector, problem);
    share_lines(schedule, step, problem, tile);
    ct_pass_tensor(step, "input", problem->inputs, CT_FLAT);
    pass_strides(step, &lines, problem->inputs);
    ct_pass_tensor(step, "output", &problem->output, CT_FLAT + CT_WRITTEN);
    pass_strides(step, &lines, &problem->output);
    CT_PASS_INTS(step, lines.options.reverse);
    CT_PASS_INTS(step, lines.options.exclusive);
}

static cleat_status prepare_cumsum(const void *given, const cleat_shape *const *inputs,
                                   int input_count, ct_operation *operation, cleat_shape *output) {
    (void)input_count;
    cleat_cumsum_desc desc;
    CT_TRY(CT_READ_DESCRIPTOR(&desc, given));
    line_options options = {.exclusive = desc.exclusive, .reverse = desc.reverse};
    CT_TRY(ct_resolve_axis(desc.axis, inputs[0], &options.axis));
    CT_SET_OWN(operation, &options);
    *output = *inputs[0];
    return CLEAT_OK;
}

cleat_cumsum_desc ct_describe_cumsum(const ct_operation *operation) {
    line_options options;
    CT_GET_OWN(operation, &options);
    return CLEAT_CUMSUM(.axis = options.axis, .exclusive = options.exclusive,
                        .reverse = options.reverse);
}

static cleat_status cumsum_type(const ct_operation *operation, const ct_type *inputs,
                                int input_count, ct_type *output) {
    bool integers = ct_is_exact(*inputs) && inputs->dtype != CLEAT_BOOL;
    return integers ? ct_keep_type(operation, inputs, input_count, output) : CLEAT_OK;
}

static const ct_variant cumsum_variants[] = {
    {"shared", propose_shared, emit_cumsum},
    {"vector", propose_vectors, emit_cumsum},
    {"generic", NULL, emit_cumsum},
};

const ct_operator ct_cumsum_op = {.name = "cumsum",
                                  .prepare = prepare_cumsum,
                                  .variants = cumsum_variants,
                                  .type = cumsum_type,
                                  .converts = true};
