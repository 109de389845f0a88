// Picking slices by indices that may only be known at run time.
#include "ops/gather.h"

#include "base/descriptor.h"
#include "base/numbers.h"
#include "kernel_sources.h"

enum { DATA, INDICES };

// The indices choose along `depth` of the input's axes, from `axis` on.
typedef struct gather_axes {
    int batch_dims, axis, depth;
    int index_rank; // Without an axis of coordinates.
} gather_axes;

static gather_axes axes_of(const ct_operation *operation) {
    gather_axes axes;
    CT_GET_OWN(operation, &axes);
    return axes;
}

ct_picking ct_picking_of(const ct_operation *gather, const cleat_shape *input,
                         const cleat_shape *indices) {
    gather_axes axes = axes_of(gather);
    ct_picking picking = {.outer = ct_product_of_dims(input, 0, axes.axis),
                          .member_outer = ct_product_of_dims(input, axes.batch_dims, axes.axis),
                          .slices = ct_product_of_dims(input, axes.axis, axes.axis + axes.depth),
                          .picks = ct_product_of_dims(indices, axes.batch_dims, axes.index_rank),
                          .slice = ct_product_of_dims(input, axes.axis + axes.depth, input->rank),
                          .depth = axes.depth};
    for (int i = 0; i < axes.depth; i++)
        picking.sizes[i] = input->dims[axes.axis + i];
    return picking;
}

static ct_picking picking_of(const ct_problem *problem) {
    return ct_picking_of(problem->operation, &problem->inputs[DATA].shape,
                         &problem->inputs[INDICES].shape);
}

// How much of a slice is contiguous on both sides.
static int run_length(const ct_problem *problem) {
    int slice = picking_of(problem).slice;
    bool dense = ct_is_dense(&problem->inputs[DATA]) && ct_is_dense(&problem->output);
    return dense || slice == 1 ? slice : ct_row_length(&problem->output.shape);
}

static void propose(const ct_schedule *schedule, const ct_problem *problem, ct_candidates *list) {
    ct_offer_vectors(list, &schedule->target, run_length(problem));
}

static bool runs_are_aligned(const ct_view *view) {
    return ct_is_dense(view) ? view->offset % 4 == 0 : ct_is_aligned(view);
}

static void emit(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    ct_view input = problem->inputs[DATA], output = problem->output;
    const ct_view *indices = &problem->inputs[INDICES];
    ct_picking p = picking_of(problem);
    int run = run_length(problem), run_cells = ct_divide_up(run, tile->vector);

    ct_step *step = ct_add_step(schedule, &ct_gather_source, tile->vector);
    if (ct_same_type(input.type, output.type) && input.type.dtype != CLEAT_FLOAT32) {
        input = ct_as_bits(&input);
        output = ct_as_bits(&output);
        ct_compute_exactly(step, input.type.dtype == CLEAT_INT64);
    }
    ct_define_aligned(step, tile->vector,
                      run % 4 == 0 && runs_are_aligned(&input) && runs_are_aligned(&output));
    ct_pass_grid(schedule, step, p.slice / run * run_cells, p.picks, p.outer,
                 8.0 * (tile->vector + p.depth));
    ct_pass_input(step, "input", &input);
    ct_pass_input(step, "indices", indices);
    ct_pass_output(step, "output", &output);
    ct_pass_faults(step);
    ct_pass_numbers(step, p.sizes, sizeof p.sizes);
    CT_PASS_INTS(step, p.slice, run, run_cells, p.slices);
    CT_PASS_INTS(step, p.depth, p.picks, p.member_outer, 0);
    CT_PASS_INTS(step, ct_row_length(&input.shape), CT_MAX(ct_row_length(&indices->shape), 1),
                 ct_row_length(&output.shape), 0);
}

static cleat_status find_axes(const cleat_gather_desc *desc, const cleat_shape *input,
                              const cleat_shape *indices, gather_axes *axes) {
    *axes = (gather_axes){.batch_dims = desc->batch_dims,
                          .index_rank = indices->rank - desc->coordinates};
    CT_TRY(ct_resolve_axis(desc->axis, input, &axes->axis));
    if (axes->index_rank < 0)
        return CT_INVALID("the indices are a scalar, but coordinates need an axis to lie along");
    axes->depth = desc->coordinates ? indices->dims[axes->index_rank] : 1;
    if (axes->depth > input->rank - axes->axis)
        return CT_INVALID("the indices hold %d coordinates, but the input %s has %d axes from axis "
                          "%d on",
                          axes->depth, CT_SHAPE_TEXT(input), input->rank - axes->axis, axes->axis);
    int most = CT_MIN(axes->axis, axes->index_rank);
    if (desc->batch_dims < 0 || desc->batch_dims > most)
        return CT_INVALID("batch_dims is %d, but with axis %d and the indices %s it must be from 0 "
                          "to %d",
                          desc->batch_dims, axes->axis, CT_SHAPE_TEXT(indices), most);
    for (int axis = 0; axis < desc->batch_dims; axis++)
        if (input->dims[axis] != indices->dims[axis])
            return CT_INVALID("the input %s and the indices %s differ in batch axis %d",
                              CT_SHAPE_TEXT(input), CT_SHAPE_TEXT(indices), axis);
    return CLEAT_OK;
}

static cleat_status prepare(const void *given, const cleat_shape *const *inputs, int input_count,
                            ct_operation *operation, cleat_shape *output) {
    (void)input_count;
    const cleat_shape *input = inputs[DATA], *indices = inputs[INDICES];
    cleat_gather_desc desc;
    gather_axes axes;
    CT_TRY(CT_READ_DESCRIPTOR(&desc, given));
    CT_TRY(find_axes(&desc, input, indices, &axes));
    int rank = input->rank - axes.depth + axes.index_rank - axes.batch_dims;
    if (rank > CLEAT_MAX_RANK)
        return CT_FAIL(CLEAT_ERROR_UNSUPPORTED, "the result would have rank %d, and the most is %d",
                       rank, CLEAT_MAX_RANK);
    CT_SET_OWN(operation, &axes);
    for (int axis = 0; axis < axes.axis; axis++)
        output->dims[output->rank++] = input->dims[axis];
    for (int axis = axes.batch_dims; axis < axes.index_rank; axis++)
        output->dims[output->rank++] = indices->dims[axis];
    for (int axis = axes.axis + axes.depth; axis < input->rank; axis++)
        output->dims[output->rank++] = input->dims[axis];
    return CLEAT_OK;
}

static cleat_status type(const ct_operation *operation, const ct_type *inputs, int input_count,
                         ct_type *output) {
    (void)input_count;
    if (!ct_is_exact(inputs[INDICES]) || inputs[INDICES].dtype == CLEAT_BOOL)
        return CT_INVALID("the indices are %s%s, but they must be plain integers",
                          ct_is_quantised(inputs[INDICES]) ? "quantised " : "",
                          cleat_dtype_name(inputs[INDICES].dtype));
    return ct_keep_type(operation, &inputs[DATA], 1, output);
}

static const ct_variant variants[] = {{"vector", propose, emit}, {"generic", NULL, emit}};

const ct_operator ct_gather_op = {
    .name = "gather", .prepare = prepare, .variants = variants, .type = type, .converts = true};
