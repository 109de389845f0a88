#include "formats/tflite/shape_arithmetic.h"

#include "base/numbers.h"
#include "formats/tflite/obstacles.h"
#include "formats/tflite/step.h"

// Each fills in the elements of the result, in row-major order.
typedef cleat_status evaluator(int code, const ct_tflite_step *step, ct_tflite_list *result);

static cleat_status append(ct_tflite_list *list, int64_t item) {
    if (list->count == CT_COUNT(list->items))
        return CT_TFLITE_LACKING("integer results of more than %d elements", list->count);
    if (item < INT_MIN || item > INT_MAX)
        return CT_TFLITE_LACKING("sizes or axes beyond 32 bits");
    list->items[list->count++] = (int)item;
    return CLEAT_OK;
}

static cleat_status take_shape(int code, const ct_tflite_step *step, ct_tflite_list *result) {
    (void)code;
    cleat_shape shape = ct_tflite_input_shape(step, 0);
    for (int axis = 0; axis < shape.rank; axis++)
        CT_TRY(append(result, shape.dims[axis]));
    return CLEAT_OK;
}

static cleat_status keep(int code, const ct_tflite_step *step, ct_tflite_list *result) {
    (void)code;
    return ct_tflite_input_list(step, 0, result);
}

static cleat_status join(int code, const ct_tflite_step *step, ct_tflite_list *result) {
    int axis = step->options->axis;
    CT_TRY(ct_tflite_resolve_axis(step->tensors[0]->shape.count + (code == CT_TFLITE_PACK), &axis));
    if (axis != 0)
        return CT_TFLITE_LACKING("integers joined along an inner axis");
    for (int i = 0; i < step->input_count; i++) {
        ct_tflite_list part;
        CT_TRY(ct_tflite_input_list(step, i, &part));
        for (int j = 0; j < part.count; j++)
            CT_TRY(append(result, part.items[j]));
    }
    return CLEAT_OK;
}

static cleat_status read_vector(const ct_tflite_step *step, ct_tflite_list *vector) {
    if (step->tensors[0]->shape.count != 1)
        return CT_TFLITE_LACKING("integers of a rank other than 1");
    return ct_tflite_input_list(step, 0, vector);
}

static cleat_status take_range(int code, const ct_tflite_step *step, ct_tflite_list *result) {
    (void)code;
    ct_tflite_list vector;
    cleat_slice_desc slice;
    cleat_shape shape;
    CT_TRY(read_vector(step, &vector));
    CT_TRY(ct_tflite_resolve_indices(step, CLEAT_SHAPE(vector.count), &slice, &shape));
    for (int i = 0; i < slice.shape.dims[0]; i++)
        CT_TRY(
            append(result, vector.items[slice.start[0] + i * (slice.step[0] ? slice.step[0] : 1)]));
    return CLEAT_OK;
}

static cleat_status gather(int code, const ct_tflite_step *step, ct_tflite_list *result) {
    (void)code;
    ct_tflite_list vector;
    int axis = step->options->axis;
    CT_TRY(read_vector(step, &vector));
    CT_TRY(ct_tflite_resolve_axis(1, &axis));
    CT_TRY(ct_tflite_input_list(step, 1, result));
    for (int i = 0; i < result->count; i++) {
        if (result->items[i] < 0 || result->items[i] >= vector.count)
            return CT_INVALID("it takes element %d of %d", result->items[i], vector.count);
        result->items[i] = vector.items[result->items[i]];
    }
    return CLEAT_OK;
}

static cleat_status multiply_out(int code, const ct_tflite_step *step, ct_tflite_list *result) {
    (void)code;
    ct_tflite_list vector;
    bool reduced[CLEAT_MAX_RANK] = {false};
    CT_TRY(read_vector(step, &vector));
    CT_TRY(ct_tflite_input_axes(step, 1, 1, reduced));
    if (!reduced[0]) {
        *result = vector;
        return CLEAT_OK;
    }
    CT_TRY(append(result, 1));
    for (int i = 0; i < vector.count; i++) {
        result->count = 0;
        CT_TRY(append(result, (int64_t)result->items[0] * vector.items[i]));
    }
    return CLEAT_OK;
}

static int64_t floor_quotient(int64_t a, int64_t b) {
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

static int64_t combine(int code, int64_t a, int64_t b) {
    switch (code) {
    case CT_TFLITE_ADD:
        return a + b;
    case CT_TFLITE_SUB:
        return a - b;
    case CT_TFLITE_MUL:
        return a * b;
    case CT_TFLITE_MINIMUM:
        return CT_MIN(a, b);
    case CT_TFLITE_MAXIMUM:
        return CT_MAX(a, b);
    case CT_TFLITE_FLOOR_DIV:
        return floor_quotient(a, b);
    case CT_TFLITE_FLOOR_MOD:
        return a - b * floor_quotient(a, b);
    default:
        return 0;
    }
}

static cleat_status calculate(int code, const ct_tflite_step *step, ct_tflite_list *result) {
    ct_tflite_list a, b;
    CT_TRY(ct_tflite_input_list(step, 0, &a));
    CT_TRY(ct_tflite_input_list(step, 1, &b));
    bool vectors = step->tensors[0]->shape.count == 1 && step->tensors[1]->shape.count == 1;
    if (a.count != 1 && b.count != 1 && !(vectors && a.count == b.count))
        return CT_TFLITE_LACKING("integers that are neither equal vectors nor a single number");
    for (int i = 0; i < (a.count == 1 ? b.count : a.count); i++) {
        int left = a.items[a.count == 1 ? 0 : i], right = b.items[b.count == 1 ? 0 : i];
        if (right == 0 && (code == CT_TFLITE_FLOOR_DIV || code == CT_TFLITE_FLOOR_MOD))
            return CT_INVALID("it divides by 0");
        CT_TRY(append(result, combine(code, left, right)));
    }
    return CLEAT_OK;
}

static const struct {
    evaluator *evaluate;
    int least_inputs, most_inputs;
} rules[CT_TFLITE_BUILTIN_COUNT] = {
    [CT_TFLITE_ADD] = {calculate, 2, 2},
    [CT_TFLITE_CAST] = {keep, 1, 1},
    [CT_TFLITE_CONCATENATION] = {join, 1, CT_TFLITE_MANY},
    [CT_TFLITE_EXPAND_DIMS] = {keep, 2, 2},
    [CT_TFLITE_FLOOR_DIV] = {calculate, 2, 2},
    [CT_TFLITE_FLOOR_MOD] = {calculate, 2, 2},
    [CT_TFLITE_GATHER] = {gather, 2, 2},
    [CT_TFLITE_MAXIMUM] = {calculate, 2, 2},
    [CT_TFLITE_MINIMUM] = {calculate, 2, 2},
    [CT_TFLITE_MUL] = {calculate, 2, 2},
    [CT_TFLITE_PACK] = {join, 1, CT_TFLITE_MANY},
    [CT_TFLITE_REDUCE_PROD] = {multiply_out, 2, 2},
    [CT_TFLITE_RESHAPE] = {keep, 1, 2},
    [CT_TFLITE_SHAPE] = {take_shape, 1, 1},
    [CT_TFLITE_SQUEEZE] = {keep, 1, 1},
    [CT_TFLITE_STRIDED_SLICE] = {take_range, 4, 4},
    [CT_TFLITE_SUB] = {calculate, 2, 2},
};

static bool is_plain_integer(const ct_tflite_tensor *tensor) {
    return (tensor->dtype == CLEAT_INT32 || tensor->dtype == CLEAT_INT64) && !tensor->quantised &&
           !tensor->sparse && !tensor->variable && !tensor->external;
}

static bool suits(int code, const ct_tflite_tensor *input) {
    if (code != CT_TFLITE_SHAPE)
        return is_plain_integer(input) && ct_tflite_is_constant(input);
    ct_tflite_obstacles obstacles;
    ct_tflite_boundary_obstacles(input, &obstacles);
    return obstacles.count == 0;
}

bool ct_tflite_is_shape_arithmetic(const ct_tflite_network *network, const ct_tflite_operator *op) {
    if (op->code >= CT_COUNT(rules) || !rules[op->code].evaluate || op->options.unknown ||
        op->options.activation || op->inputs.count < rules[op->code].least_inputs ||
        op->inputs.count > rules[op->code].most_inputs || op->outputs.count != 1 ||
        op->outputs.items[0] == CT_TFLITE_ABSENT ||
        !is_plain_integer(&network->tensors[op->outputs.items[0]]))
        return false;
    for (int i = 0; i < op->inputs.count; i++)
        if (op->inputs.items[i] == CT_TFLITE_ABSENT ||
            !suits(op->code, &network->tensors[op->inputs.items[i]]))
            return false;
    return true;
}

cleat_status ct_tflite_work_out(ct_arena *arena, int code, const ct_tflite_step *step,
                                ct_tflite_tensor *result) {
    ct_tflite_list *list = CT_NEW(arena, ct_tflite_list, 1);
    if (!list)
        return CT_NO_MEMORY();
    CT_TRY(rules[code].evaluate(code, step, list));
    // A shape's own shape does not depend on any size, so the declared one holds, if it is stated.
    if (ct_tflite_elements(result) != list->count) {
        if (result->shape.count > 1)
            return CT_INVALID("its result has %d integers, which its declared shape does not hold",
                              list->count);
        result->shape = (ct_tflite_ints){&list->count, 1};
    }
    result->dtype = CLEAT_INT32;
    result->data = list->items;
    return CLEAT_OK;
}
