// Cases of reductions.
#include "ops/cases.h"

// Factors near 1 or -1, so that a long product neither overflows nor vanishes.
static const float *factors(network *net, const cleat_shape *shape) {
    int count = (int)cleat_shape_elements(shape);
    float *values = CT_NEW(&net->arena, float, count);
    for (int i = 0; i < count; i++)
        values[i] = (float)case_int(net, 900, 1110) / (case_one_in(net, 4) ? -1000.0f : 1000.0f);
    return values;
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
    int length = net->tiny ? 131 : case_int(net, 128, 700);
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
    if (desc.reduction == CLEAT_REDUCE_PRODUCT)
        spec.values = factors(net, &shape);
    case_end(net, &reduce_operator, &desc, OPERANDS(network_operand(net, spec)));
}
