// Cases of reductions and running sums.
#include "ops/cases.h"

// Factors near 1 or -1, so that a long product neither overflows nor vanishes. Integers are odd, so
// that it does not wrap round to 0.
static const float *factors(network *net, const cleat_shape *shape, bool integers) {
    int count = (int)cleat_shape_elements(shape);
    float *values = CT_NEW(&net->arena, float, count);
    for (int i = 0; i < count; i++)
        values[i] =
            integers ? (float)(2 * case_int(net, 0, 60) + 1)
                     : (float)case_int(net, 900, 1110) / (case_one_in(net, 4) ? -1000.0f : 1000.0f);
    return values;
}

// About half of the results have an element that decides them.
static const float *truths(network *net, const cleat_shape *shape, const cleat_reduce_desc *desc) {
    int count = (int)cleat_shape_elements(shape), terms = 1;
    for (int axis = 0; axis < shape->rank; axis++)
        terms *= desc->axes[axis] ? shape->dims[axis] : 1;
    float *values = CT_NEW(&net->arena, float, count);
    for (int i = 0; i < count; i++)
        values[i] = case_one_in(net, terms + 1) == (desc->reduction == CLEAT_REDUCE_MAX) ? 1.0f : 0;
    return values;
}

// NULL where random values will do.
static const float *telling_values(network *net, const cleat_shape *shape,
                                   const cleat_reduce_desc *desc) {
    type_choice type = net->options.typing.operands[ROLE_FIRST];
    if (type == BOOL8)
        return truths(net, shape, desc);
    return desc->reduction == CLEAT_REDUCE_PRODUCT ? factors(net, shape, type >= U8 && type <= I64)
                                                   : NULL;
}

void generate_reduce(network *net, int index) {
    enum {
        LONG_ROWS,
        LONG_COLUMNS,
        ANY_AXES,
        ALTERNATE_AXES,
        ALL_OR_NO_AXES,
        MORE_AXES,
        NO_TERMS,
        KINDS
    };
    int kind = index % KINDS;
    case_begin(net);
    cleat_reduce_desc desc =
        CLEAT_REDUCE(.reduction = (cleat_reduction)(index % 5), .keep_dims = case_one_in(net, 2));
    int length = net->options.tiny ? 131 : case_int(net, 128, 700);
    if (kind == LONG_COLUMNS && index / KINDS % 2 == 0) // Enough to be split.
        length = case_int(net, 1024, 1100);
    cleat_shape shape =
        case_shape(net, kind == ALTERNATE_AXES ? CLEAT_MAX_RANK : case_int(net, 1, CLEAT_MAX_RANK));
    if (kind == LONG_ROWS)
        shape = CLEAT_SHAPE(2, 3, length);
    else if (kind == LONG_COLUMNS)
        shape = CLEAT_SHAPE(2, length, case_channels(net, 33));
    else if (kind == ALTERNATE_AXES)
        shape = CLEAT_SHAPE(2, 3, 2, 2, 3, case_size(net, 9));
    for (int axis = 0; axis < shape.rank; axis++) {
        desc.axes[axis] = kind == LONG_ROWS        ? axis == 2 || (axis == 0 && index % 2)
                          : kind == LONG_COLUMNS   ? axis == 1
                          : kind == ALTERNATE_AXES ? (axis + index) % 2
                          : kind == ALL_OR_NO_AXES ? index % 2
                                                   : case_one_in(net, 2);
        network_note(net, "axis %d is %s", axis, desc.axes[axis] ? "reduced" : "kept");
    }
    if (kind == NO_TERMS) {
        case_empty(net, &shape);
        net->constant_result = true;
    }
    network_note(net, "reduction %d, keep_dims %d", desc.reduction, desc.keep_dims);
    operand_spec spec = {.shape = shape, .layout = network_any_layout(net)};
    spec.values = telling_values(net, &shape, &desc);
    case_end(net, &reduce_operator, &desc, OPERANDS(network_operand(net, spec)));
}

enum { LONG_LAST_AXIS, LONG_OTHER_AXIS, SHORT_OTHER_AXIS, ANY_AXIS, VECTOR, NO_LINES, LINE_KINDS };

// A tensor for an operator that works along `axis`.
static operand_spec lines(network *net, int index, int *axis) {
    int kind = index % LINE_KINDS, length = case_int(net, 128, net->options.tiny ? 135 : 700);
    cleat_shape shape = case_shape(net, case_int(net, 2, CLEAT_MAX_RANK));
    int along = case_int(net, 0, shape.rank - (kind == SHORT_OTHER_AXIS ? 2 : 1));
    if (kind == LONG_LAST_AXIS || kind == LONG_OTHER_AXIS) {
        along = kind == LONG_LAST_AXIS ? 2 : 1;
        shape = along == 2 ? CLEAT_SHAPE(2, 3, length)
                           : CLEAT_SHAPE(2, length / 3, 2, case_int(net, 1, 7));
    } else if (kind == VECTOR) {
        shape = CLEAT_SHAPE(index % 4 ? length : case_size(net, 65));
        along = 0;
    } else if (kind == NO_LINES) {
        shape.dims[(along + 1) % shape.rank] = 0;
    }
    *axis = case_axis(net, along, shape.rank);
    return (operand_spec){.shape = shape, .layout = network_any_layout(net)};
}

// Half the cases have many equal elements, of which the first must win.
void generate_arg_reduce(network *net, int index) {
    case_begin(net);
    cleat_arg_reduce_desc desc = CLEAT_ARG_REDUCE(.smallest = case_one_in(net, 2));
    network_note(net, "smallest %d", desc.smallest);
    operand_spec spec = lines(net, index, &desc.axis);
    spec.coarse = index / LINE_KINDS % 2;
    case_end(net, &arg_reduce_operator, &desc, OPERANDS(network_operand(net, spec)));
}

void generate_cumsum(network *net, int index) {
    case_begin(net);
    int options = index + index / LINE_KINDS * 3;
    cleat_cumsum_desc desc = CLEAT_CUMSUM(.exclusive = options & 1, .reverse = options & 2);
    network_note(net, "exclusive %d, reverse %d", desc.exclusive, desc.reverse);
    operand_spec spec = lines(net, index, &desc.axis);
    case_end(net, &cumsum_operator, &desc, OPERANDS(network_operand(net, spec)));
}
