// Cases of transpose, slice, broadcast and gather.
#include "ops/cases.h"

// The first cases of each keep the last axis whole, so that they reach the vector variant.
static bool keeps_rows(int index) {
    return index % 3 == 0;
}

void generate_transpose(network *net, int index) {
    case_begin(net);
    cleat_shape shape = case_shape(net, CLEAT_MAX_RANK - (index + index / 6) % CLEAT_MAX_RANK);
    cleat_transpose_desc desc = CLEAT_TRANSPOSE(.order = {0, 1, 2, 3, 4, 5});
    for (int axis = shape.rank - 1 - keeps_rows(index); axis > 0; axis--) {
        int other = case_int(net, 0, axis), moved = desc.order[other];
        desc.order[other] = desc.order[axis];
        desc.order[axis] = moved;
    }
    for (int axis = 0; axis < shape.rank; axis++)
        network_note(net, "axis %d is axis %d", axis, desc.order[axis]);
    if (index % 13 == 12)
        case_empty(net, &shape);
    case_end(net, &transpose_operator, &desc, OPERANDS(case_input(net, shape)));
}

void generate_slice(network *net, int index) {
    case_begin(net);
    cleat_shape shape = case_shape(net, 1 + (index + index / 6) % CLEAT_MAX_RANK);
    cleat_slice_desc desc = CLEAT_SLICE(.shape = shape);
    for (int axis = 0; axis < shape.rank - keeps_rows(index); axis++) {
        int size = shape.dims[axis], start = case_int(net, 0, size - 1),
            step = case_int(net, -3, 3);
        int most = 1 + (step < 0 ? start / -step : (size - 1 - start) / CT_MAX(step, 1));
        desc.start[axis] = start;
        desc.step[axis] = step;
        desc.shape.dims[axis] = case_one_in(net, 2) ? most : case_int(net, 1, most);
        network_note(net, "axis %d: from %d in steps of %d", axis, start, step);
    }
    if (index % 13 == 12)
        case_empty(net, &desc.shape);
    case_end(net, &slice_operator, &desc, OPERANDS(case_input(net, shape)));
}

void generate_broadcast(network *net, int index) {
    case_begin(net);
    cleat_broadcast_desc desc = CLEAT_BROADCAST(.shape = case_shape(net, 2 + index % 5));
    if (index % 11 == 10)
        case_empty(net, &desc.shape);
    cleat_shape input = {.rank = index % 8 == 7 ? 0 : case_int(net, 1, desc.shape.rank)};
    for (int axis = 0; axis < input.rank; axis++)
        input.dims[axis] =
            case_one_in(net, 3) ? 1 : desc.shape.dims[desc.shape.rank - input.rank + axis];
    net->constant_result = cleat_shape_elements(&input) == 1;
    case_end(net, &broadcast_operator, &desc, OPERANDS(case_input(net, input)));
}

// The indices pick along `depth` axes from `axis`.
static cleat_value draw_indices(network *net, const cleat_shape *input, cleat_shape shape, int axis,
                                int depth) {
    int count = (int)cleat_shape_elements(&shape);
    int64_t *indices = CT_NEW(&net->arena, int64_t, count);
    for (int i = 0; i < count; i++)
        indices[i] = case_int(net, 0, CT_MIN(input->dims[axis + i % depth] - 1, INT8_MAX));
    type_choice type = net->options.typing.operands[ROLE_SECOND];
    return network_operand(net, (operand_spec){.shape = shape,
                                               .kind = case_kind(net),
                                               .layout = network_any_layout(net),
                                               .type = type ? type : I32,
                                               .integers = indices});
}

void generate_gather(network *net, int index) {
    enum { WHOLE_ROWS, LAST_AXIS, BATCHED, COORDINATES, ALL_COORDINATES, ANY_OPTIONS, KINDS };
    int kind = index % KINDS;
    case_begin(net);
    cleat_shape shape =
        case_shape(net, case_int(net, kind == BATCHED ? 3 : 1 + (kind == WHOLE_ROWS), 5));
    int axis = kind == LAST_AXIS
                   ? shape.rank - 1
                   : case_int(net, kind == BATCHED, shape.rank - 1 - (kind == WHOLE_ROWS));
    cleat_gather_desc desc =
        CLEAT_GATHER(.axis = case_axis(net, axis, shape.rank),
                     .batch_dims = kind == BATCHED  ? case_int(net, 1, axis)
                                   : kind > BATCHED ? case_int(net, 0, axis)
                                                    : 0,
                     .coordinates = kind == COORDINATES || kind == ALL_COORDINATES);
    int depth = kind == ALL_COORDINATES ? shape.rank - axis
                : kind == COORDINATES   ? case_int(net, index / KINDS != 3, shape.rank - axis)
                                        : 1;
    network_note(net, "%d batch axes, coordinates %d", desc.batch_dims, desc.coordinates);

    cleat_shape picks = shape;
    picks.rank = desc.batch_dims;
    int room = CT_MIN(CLEAT_MAX_RANK - shape.rank + depth, CLEAT_MAX_RANK - 1 - picks.rank);
    for (int axes = case_int(net, kind != ANY_OPTIONS, CT_MIN(room, 2)); axes > 0; axes--)
        picks.dims[picks.rank++] = index % 23 == 22 ? 0 : 1 + case_size(net, 5);
    if (desc.coordinates)
        picks.dims[picks.rank++] = depth;
    cleat_value input = case_input(net, shape);
    case_end(net, &gather_operator, &desc,
             OPERANDS(input, draw_indices(net, &shape, picks, axis, depth)));
}
