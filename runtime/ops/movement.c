#include "ops/movement.h"

#include "base/descriptor.h"
#include "base/numbers.h"
#include "ops/walk.h"

bool ct_same_place(const ct_view *a, const ct_view *b) {
    return a->block == b->block && a->offset == b->offset &&
           (a->row_stride == b->row_stride || ct_row_count(&a->shape) <= 1);
}

bool ct_view_of_part(const ct_view *whole, const cleat_shape *part, int axis, int start,
                     ct_view *result) {
    int strides[CLEAT_MAX_RANK];
    ct_axis_strides(whole, strides);
    *result = *whole;
    result->shape = *part;
    result->offset += start * strides[axis];
    return axis == part->rank - 1 || ct_product_of_dims(part, 0, axis) == 1;
}

bool ct_can_alias(const ct_operation *operation, ct_type input, ct_type output) {
    const ct_operator *op = operation->op;
    return op == &ct_reinterpret_op ||
           ((op == &ct_reshape_op || op == &ct_convert_op) && ct_same_type(input, output));
}

bool ct_view_reshaped(const ct_view *view, const cleat_shape *shape, ct_view *result) {
    bool same_rows = ct_row_length(shape) == ct_row_length(&view->shape);
    bool possible = same_rows || ct_is_dense(view);
    *result = *view;
    result->shape = *shape;
    result->row_stride = same_rows ? view->row_stride : ct_row_length(shape);
    return possible;
}

static void propose(const ct_schedule *schedule, const ct_problem *problem, ct_candidates *list) {
    ct_offer_vectors(list, &schedule->target, ct_elements(&problem->output.shape));
}

static void emit_concat(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    int axis = problem->operation->as.concat_axis, start = 0, strides[CLEAT_MAX_RANK];
    ct_axis_strides(&problem->output, strides);
    for (int i = 0; i < problem->input_count; i++) {
        const ct_view *input = &problem->inputs[i];
        ct_view part;
        if (!ct_view_of_part(&problem->output, &input->shape, axis, start, &part) ||
            !ct_same_place(&part, input))
            ct_emit_strided_copy(schedule, input, NULL, &part, strides, tile->vector);
        start += input->shape.dims[axis];
    }
}

static void emit_reshape(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    ct_view source = *problem->inputs, other;
    const ct_view *input = &source, *output = &problem->output;
    if (problem->operation->op == &ct_reinterpret_op)
        source.type = output->type;
    if (ct_view_reshaped(input, &output->shape, &other)) {
        if (!ct_same_place(&other, output))
            ct_emit_copy(schedule, &other, output, tile->vector);
    } else if (ct_view_reshaped(output, &input->shape, &other)) {
        ct_emit_copy(schedule, input, &other, tile->vector);
    } else {
        ct_view dense = ct_make_dense(schedule, input, tile->vector);
        ct_view_reshaped(&dense, &output->shape, &other);
        ct_emit_copy(schedule, &other, output, tile->vector);
    }
}

static cleat_status prepare_concat(const void *given, const cleat_shape *const *inputs,
                                   int input_count, ct_operation *operation, cleat_shape *output) {
    cleat_concat_desc desc;
    CT_TRY(CT_READ_DESCRIPTOR(&desc, given));
    CT_TRY(ct_resolve_axis(desc.axis, inputs[0], &operation->as.concat_axis));
    int axis = operation->as.concat_axis;
    int64_t length = 0;
    for (int i = 0; i < input_count; i++) {
        *output = *inputs[0];
        output->dims[axis] = inputs[i]->dims[axis];
        if (!ct_same_shape(output, inputs[i]))
            return CT_INVALID("input %d is %s and input 0 is %s, but they may differ only along "
                              "axis %d",
                              i, CT_SHAPE_TEXT(inputs[i]), CT_SHAPE_TEXT(inputs[0]), axis);
        length += inputs[i]->dims[axis];
    }
    output->dims[axis] = (int)CT_MIN(length, INT32_MAX);
    return CLEAT_OK;
}

static cleat_status prepare_reshape(const void *given, const cleat_shape *const *inputs,
                                    int input_count, ct_operation *operation, cleat_shape *output) {
    (void)input_count, (void)operation;
    cleat_reshape_desc desc;
    CT_TRY(CT_READ_DESCRIPTOR(&desc, given));
    *output = desc.shape;
    int *open = NULL;
    for (int axis = 0; axis < output->rank && axis < CLEAT_MAX_RANK; axis++) {
        if (output->dims[axis] != -1)
            continue;
        if (open)
            return CT_INVALID("the new shape %s has more than one -1", CT_SHAPE_TEXT(&desc.shape));
        open = &output->dims[axis];
        *open = 1;
    }
    CT_TRY(ct_check_shape(output));
    int elements = ct_elements(inputs[0]), known = ct_elements(output);
    if (open && known > 0)
        *open = elements / known;
    if (ct_elements(output) != elements || (open && known == 0))
        return CT_INVALID("the input %s has %d elements, which do not fit the new shape %s",
                          CT_SHAPE_TEXT(inputs[0]), elements, CT_SHAPE_TEXT(&desc.shape));
    return CLEAT_OK;
}

static cleat_status prepare_convert(const void *given, const cleat_shape *const *inputs,
                                    int input_count, ct_operation *operation, cleat_shape *output) {
    (void)input_count;
    cleat_convert_desc desc;
    CT_TRY(CT_READ_DESCRIPTOR(&desc, given));
    operation->as.converted = (ct_type){desc.dtype, desc.quantisation};
    if (desc.reinterpret)
        operation->op = &ct_reinterpret_op;
    *output = *inputs[0];
    return ct_check_type(operation->as.converted, NULL);
}

static cleat_status converted_type(const ct_operation *operation, const ct_type *inputs,
                                   int input_count, ct_type *output) {
    (void)input_count;
    *output = operation->as.converted;
    if (operation->op == &ct_reinterpret_op && output->dtype != inputs->dtype)
        return CT_INVALID("%s cannot be reinterpreted as %s: keep the type, or convert the values",
                          cleat_dtype_name(inputs->dtype), cleat_dtype_name(output->dtype));
    return CLEAT_OK;
}

static const ct_variant concat_variants[] = {{"vector", propose, emit_concat},
                                             {"generic", NULL, emit_concat}};
static const ct_variant reshape_variants[] = {{"vector", propose, emit_reshape},
                                              {"generic", NULL, emit_reshape}};

const ct_operator ct_concat_op = {.name = "concat",
                                  .prepare = prepare_concat,
                                  .variants = concat_variants,
                                  .type = ct_keep_type,
                                  .converts = true};
const ct_operator ct_reshape_op = {.name = "reshape",
                                   .prepare = prepare_reshape,
                                   .variants = reshape_variants,
                                   .type = ct_keep_type,
                                   .converts = true};
const ct_operator ct_convert_op = {.name = "convert",
                                   .prepare = prepare_convert,
                                   .variants = reshape_variants,
                                   .type = converted_type};
const ct_operator ct_reinterpret_op = {.name = "reinterpret",
                                       .prepare = prepare_convert,
                                       .variants = reshape_variants,
                                       .type = converted_type};
