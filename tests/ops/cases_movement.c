// Cases of pad, concatenate, reshape and resize.
#include "ops/cases.h"

// Every rank in turn, starting with an image's.
static int rank_of_case(int index) {
    return 1 + (index + 3) % CLEAT_MAX_RANK;
}

void generate_pad(network *net, int index) {
    case_begin(net);
    cleat_shape shape = case_shape(net, rank_of_case(index));
    cleat_pad_desc desc = CLEAT_PAD(.value = index % 5 < 2 ? -2.5f : 0);
    for (int axis = 0; axis < shape.rank; axis++) {
        if (case_one_in(net, 3))
            continue;
        int most = axis == shape.rank - 1 ? 8 : net->options.tiny ? 1 : 2;
        desc.before[axis] = case_int(net, 0, most);
        desc.after[axis] = case_int(net, 0, most);
        network_note(net, "axis %d: %d before, %d after", axis, desc.before[axis],
                     desc.after[axis]);
    }
    if (index % 7 == 6) {
        case_empty(net, &shape);
        net->constant_result = true;
    }
    case_end(net, &pad_operator, &desc, OPERANDS(case_input(net, shape)));
}

void generate_concat(network *net, int index) {
    case_begin(net);
    cleat_shape shape = case_shape(net, rank_of_case(index));
    int axis = case_one_in(net, 3) ? shape.rank - 1 : case_int(net, 0, shape.rank - 1);
    cleat_concat_desc desc = CLEAT_CONCAT(.axis = case_axis(net, axis, shape.rank));
    if (index % 13 == 12)
        case_empty(net, &shape);

    operand_list operands = {{0}};
    int count = index % 5 == 4 ? MAX_OPERANDS - 1 : 1 + (index + 2) % 5;
    for (int i = 0; i < count; i++) {
        shape.dims[axis] = case_one_in(net, 8) ? 0 : case_size(net, 9);
        operands.at[i] =
            i ? case_weights(net, shape, 1, 0, case_kind(net)) : case_input(net, shape);
    }
    case_end(net, &concat_operator, &desc, operands);
}

// Deals the prime factors of `elements` out to `rank` axes.
static cleat_shape factorise(network *net, int elements, int rank) {
    cleat_shape shape = {rank, {1, 1, 1, 1, 1, 1}};
    for (int factor = 2; elements > 1; factor++)
        for (; elements % factor == 0; elements /= factor)
            shape.dims[case_int(net, 0, rank - 1)] *= factor;
    return shape;
}

void generate_reshape(network *net, int index) {
    case_begin(net);
    cleat_shape from = case_shape(net, rank_of_case(index));
    cleat_shape to =
        factorise(net, (int)cleat_shape_elements(&from), case_int(net, 1, CLEAT_MAX_RANK));
    if (index % 8 == 7) {
        case_empty(net, &from);
        case_empty(net, &to);
    } else if (index % 12 == 10) {
        from = (cleat_shape){index % 24 == 10 ? 0 : 2, {1, 1}};
        to = (cleat_shape){2 - from.rank, {1, 1}};
    } else if (index % 2) {
        to.dims[case_int(net, 0, to.rank - 1)] = -1;
    }
    case_end(net, &reshape_operator, &CLEAT_RESHAPE(.shape = to), OPERANDS(case_input(net, from)));
}

void generate_resize(network *net, int index) {
    case_begin(net);
    int sampling = index / 2 % 3, turn = index / 6;
    cleat_resize_desc desc =
        CLEAT_RESIZE(.interpolation = (cleat_interpolation)(index % 2),
                     .align_corners = sampling == 1, .half_pixel_centers = sampling == 2,
                     .fixed_point = turn % 3 == 2);
    network_note(net, "interpolation %d, align corners %d, half-pixel centres %d, fixed point %d",
                 desc.interpolation, desc.align_corners, desc.half_pixel_centers, desc.fixed_point);
    cleat_shape shape = CLEAT_SHAPE(index % 17 == 16 ? 0 : case_size(net, 3), case_size(net, 13),
                                    case_size(net, 13), case_channels(net, 33));
    for (int i = 0; i < 2; i++)
        desc.size[i] = turn % 3 == 1 ? 2 * shape.dims[1 + i] : case_size(net, 25);
    case_end(net, &resize_operator, &desc, OPERANDS(case_input(net, shape)));
}
