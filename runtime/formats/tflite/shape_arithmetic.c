#include "formats/tflite/shape_arithmetic.h"

#include "base/numbers.h"
#include "base/shape.h"
#include "base/type.h"
#include "formats/tflite/constants.h"
#include "formats/tflite/step.h"
#include "graph/graph.h"

#include <math.h>

// Far more than any list of sizes has.
enum { MOST_ELEMENTS = 64 };

// Stands for the elements of whatever follows from a division by 0, which other shapes may avoid.
static const double undefined[1];

// A node whose inputs are all known. NaN stands for a result that is not.
typedef struct calculation {
    const cleat_graph *graph;
    const ct_node *node;
    const double *const *elements; // By value.
    const cleat_tensor_desc *output;
    int index;                 // Of the element that is wanted.
    int place[CLEAT_MAX_RANK]; // Its coordinates.
} calculation;

static const cleat_shape *input_shape(const calculation *sum, int input) {
    return ct_shape_of(sum->graph, sum->node->inputs[input]);
}

static const double *input_elements(const calculation *sum, int input) {
    return sum->elements[sum->node->inputs[input]];
}

static void find_place(const cleat_shape *shape, int index, int place[CLEAT_MAX_RANK]) {
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        place[axis] = index % shape->dims[axis];
        index /= shape->dims[axis];
    }
}

// `place` has the input's rank, and may be anything along an axis of size 1.
static double element_at(const calculation *sum, int input, const int *place) {
    const cleat_shape *shape = input_shape(sum, input);
    int index = 0;
    for (int axis = 0; axis < shape->rank; axis++)
        index = index * shape->dims[axis] + (shape->dims[axis] == 1 ? 0 : place[axis]);
    return input_elements(sum, input)[index];
}

static double broadcast_element(const calculation *sum, int input) {
    return element_at(sum, input,
                      sum->place + (sum->output->shape.rank - input_shape(sum, input)->rank));
}

static double copy(const calculation *sum) {
    return input_elements(sum, 0)[sum->index];
}

static double rearrange(const calculation *sum) {
    int place[CLEAT_MAX_RANK] = {0};
    for (int axis = 0; axis < sum->output->shape.rank; axis++) {
        const ct_axis_source *from = &sum->node->operation.as.rearrange[axis];
        place[from->axis] += from->start + sum->place[axis] * from->step;
    }
    return element_at(sum, 0, place);
}

static double join(const calculation *sum) {
    calculation part = *sum;
    int axis = sum->node->operation.as.concat_axis, input = 0;
    while (part.place[axis] >= input_shape(sum, input)->dims[axis])
        part.place[axis] -= input_shape(sum, input++)->dims[axis];
    return element_at(sum, input, part.place);
}

// The node has the condition last.
static double choose(const calculation *sum) {
    return broadcast_element(sum, broadcast_element(sum, 2) != 0 ? 0 : 1);
}

// From a vector only, where the result has an element for each index.
static double gather(const calculation *sum) {
    const cleat_shape *table = input_shape(sum, 0);
    if (table->rank != 1 || ct_elements(input_shape(sum, 1)) != ct_elements(&sum->output->shape))
        return NAN;
    double index = input_elements(sum, 1)[sum->index];
    return index >= 0 && index < table->dims[0] ? input_elements(sum, 0)[(int)index] : NAN;
}

static double apply_unary(const calculation *sum) {
    double a = copy(sum);
    switch (sum->node->operation.as.unary) {
    case CLEAT_ABS:
        return fabs(a);
    case CLEAT_NEGATE:
        return -a;
    case CLEAT_FLOOR:
        return floor(a);
    case CLEAT_CEIL:
        return ceil(a);
    case CLEAT_ROUND:
        return a - remainder(a, 1);
    case CLEAT_SQUARE:
        return a * a;
    case CLEAT_SQRT:
        return sqrt(a);
    case CLEAT_NOT:
        return a == 0;
    default:
        return NAN;
    }
}

static double compare(cleat_binary_op op, double a, double b) {
    switch (op) {
    case CLEAT_EQUAL:
        return a == b;
    case CLEAT_NOT_EQUAL:
        return a != b;
    case CLEAT_LESS:
        return a < b;
    case CLEAT_LESS_EQUAL:
        return a <= b;
    case CLEAT_GREATER:
        return a > b;
    case CLEAT_GREATER_EQUAL:
        return a >= b;
    case CLEAT_AND:
        return a != 0 && b != 0;
    case CLEAT_OR:
        return a != 0 || b != 0;
    default:
        return NAN;
    }
}

static double combine(cleat_binary_op op, double a, double b) {
    switch (op) {
    case CLEAT_ADD:
        return a + b;
    case CLEAT_SUBTRACT:
        return a - b;
    case CLEAT_MULTIPLY:
        return a * b;
    case CLEAT_DIVIDE:
        return a / b;
    case CLEAT_MINIMUM:
        return CT_MIN(a, b);
    case CLEAT_MAXIMUM:
        return CT_MAX(a, b);
    case CLEAT_FLOOR_DIVIDE:
        return floor(a / b);
    case CLEAT_FLOOR_MODULO:
        return a - b * floor(a / b);
    default:
        return compare(op, a, b);
    }
}

static double apply_binary(const calculation *sum) {
    return combine(sum->node->operation.as.binary, broadcast_element(sum, 0),
                   broadcast_element(sum, 1));
}

// Whether an element of a reduction's input goes into the one that is wanted.
static bool contributes(const calculation *sum, int element) {
    const cleat_shape *shape = input_shape(sum, 0);
    int place[CLEAT_MAX_RANK], index = 0;
    find_place(shape, element, place);
    for (int axis = 0; axis < shape->rank; axis++)
        if (!sum->node->operation.as.reduce.axes[axis])
            index = index * shape->dims[axis] + place[axis];
    return index == sum->index;
}

static double reduce(const calculation *sum) {
    // Not static: in some of Microsoft's SDKs, NAN is no constant.
    const struct {
        cleat_binary_op op;
        double start;
    } reductions[] = {
        [CLEAT_REDUCE_SUM] = {CLEAT_ADD, 0},
        [CLEAT_REDUCE_MEAN] = {CLEAT_ADD, NAN},
        [CLEAT_REDUCE_MAX] = {CLEAT_MAXIMUM, -INFINITY},
        [CLEAT_REDUCE_MIN] = {CLEAT_MINIMUM, INFINITY},
        [CLEAT_REDUCE_PRODUCT] = {CLEAT_MULTIPLY, 1},
    };
    cleat_reduction kind = sum->node->operation.as.reduce.kind;
    double total = reductions[kind].start;
    for (int i = 0; i < ct_elements(input_shape(sum, 0)); i++)
        if (contributes(sum, i))
            total = combine(reductions[kind].op, total, input_elements(sum, 0)[i]);
    return total;
}

static const struct {
    const ct_operator *op;
    double (*element)(const calculation *sum);
} formulas[] = {
    {&ct_reshape_op, copy},        {&ct_slice_op, rearrange}, {&ct_transpose_op, rearrange},
    {&ct_broadcast_op, rearrange}, {&ct_concat_op, join},     {&ct_unary_op, apply_unary},
    {&ct_binary_op, apply_binary}, {&ct_reduce_op, reduce},   {&ct_convert_op, copy},
    {&ct_select_op, choose},       {&ct_gather_op, gather},
};

static bool could_hold_sizes(const cleat_tensor_desc *desc) {
    bool wide = desc->dtype == CLEAT_FLOAT32 || desc->dtype == CLEAT_INT32 ||
                desc->dtype == CLEAT_INT64 || desc->dtype == CLEAT_BOOL;
    return wide && desc->quantisation.scale == 0 && !desc->quantisation.channel_scales &&
           ct_elements(&desc->shape) <= MOST_ELEMENTS;
}

static double rounded_to(cleat_dtype dtype, double number) {
    if (dtype == CLEAT_BOOL)
        return number != 0;
    return dtype == CLEAT_FLOAT32 ? (double)(float)number : trunc(number);
}

static bool is_undefined(const calculation *sum) {
    for (int i = 0; i < sum->node->input_count; i++)
        if (input_elements(sum, i) == undefined)
            return true;
    if (sum->node->operation.op != &ct_binary_op)
        return false;
    cleat_binary_op op = sum->node->operation.as.binary;
    bool divides = op == CLEAT_DIVIDE || op == CLEAT_FLOOR_DIVIDE || op == CLEAT_FLOOR_MODULO;
    for (int i = 0; divides && i < ct_elements(input_shape(sum, 1)); i++)
        if (input_elements(sum, 1)[i] == 0)
            return true;
    return false;
}

static cleat_status see_node(ct_tflite_known_values *known, ct_arena *arena,
                             const cleat_graph *graph, const ct_node *node) {
    calculation sum = {.graph = graph,
                       .node = node,
                       .elements = known->elements.items,
                       .output = cleat_graph_value(graph, node->output)};
    int formula = 0;
    while (formula < CT_COUNT(formulas) && formulas[formula].op != node->operation.op)
        formula++;
    if (formula == CT_COUNT(formulas) || node->operation.activation.kind != CLEAT_IDENTITY ||
        !could_hold_sizes(sum.output))
        return CLEAT_OK;
    for (int i = 0; i < node->input_count; i++)
        if (!input_elements(&sum, i))
            return CLEAT_OK;
    if (is_undefined(&sum)) {
        known->elements.items[node->output] = undefined;
        return CLEAT_OK;
    }
    int count = ct_elements(&sum.output->shape);
    double *result = CT_NEW(arena, double, count);
    if (!result)
        return CT_NO_MEMORY();
    for (; sum.index < count; sum.index++) {
        find_place(&sum.output->shape, sum.index, sum.place);
        double number = formulas[formula].element(&sum);
        if (!isfinite((float)number))
            return CLEAT_OK;
        result[sum.index] = rounded_to(sum.output->dtype, number);
    }
    known->elements.items[node->output] = result;
    return CLEAT_OK;
}

static cleat_status see_value(ct_tflite_known_values *known, ct_arena *arena,
                              const cleat_graph *graph) {
    cleat_value value = known->elements.count;
    const cleat_tensor_desc *desc = cleat_graph_value(graph, value);
    const double **entry = (const double **)CT_APPEND(arena, &known->elements);
    if (!entry)
        return CT_NO_MEMORY();
    if (!desc || !ct_is_fixed(graph, value) || !could_hold_sizes(desc))
        return CLEAT_OK;
    int count = ct_elements(&desc->shape);
    double *elements = CT_NEW(arena, double, count);
    for (int i = 0; elements && i < count; i++)
        elements[i] = ct_element_at(desc->dtype, desc->data, i);
    *entry = elements;
    return elements ? CLEAT_OK : CT_NO_MEMORY();
}

cleat_status ct_tflite_work_out(ct_tflite_known_values *known, ct_arena *arena,
                                const cleat_graph *graph, cleat_value value,
                                const ct_tflite_tensor **tensor) {
    while (known->elements.count < graph->values.count)
        CT_TRY(see_value(known, arena, graph));
    while (known->nodes_seen < graph->nodes.count)
        CT_TRY(see_node(known, arena, graph, &graph->nodes.items[known->nodes_seen++]));
    const double *elements = known->elements.items[value];
    if (!elements)
        return CT_TFLITE_LACKING("sizes or axes that are not constant");
    if (elements == undefined)
        return CT_INVALID("its sizes or axes come of a division by 0");

    const cleat_shape *shape = ct_shape_of(graph, value);
    ct_tflite_tensor *constant = ct_duplicate(arena, *tensor, 1, sizeof *constant);
    void *data = ct_allocate(arena, MOST_ELEMENTS, sizeof(int64_t));
    if (!constant || !data)
        return CT_NO_MEMORY();
    for (int i = 0; i < ct_elements(shape); i++)
        CT_TRY(ct_tflite_set_element(constant->dtype, data, i, elements[i]));
    constant->shape = (ct_tflite_ints){shape->dims, shape->rank};
    constant->data = data;
    *tensor = constant;
    return CLEAT_OK;
}
