// Cases of normalisation and dropout.
#include "ops/cases.h"

// Values whose mean is thousands of times their spread.
static const float *far_values(network *net, const cleat_shape *shape) {
    int count = (int)cleat_shape_elements(shape);
    float *values = CT_NEW(&net->arena, float, count);
    for (int i = 0; i < count; i++)
        values[i] = 3000 + random_value(&net->random);
    return values;
}

static cleat_value optional(network *net, cleat_shape shape, operand_kind kind, bool aligned) {
    if (case_one_in(net, 4))
        return CLEAT_NO_VALUE;
    return network_operand(net, (operand_spec){shape, kind,
                                               aligned ? LAYOUT_ALIGNED : network_any_layout(net),
                                               .role = ROLE_SECOND});
}

static float any_epsilon(network *net) {
    float epsilon = (float)case_int(net, 0, 2) / 16;
    network_note(net, "epsilon %g", epsilon);
    return epsilon;
}

void generate_batch_norm(network *net, int index) {
    enum { RAGGED, ALIGNED, INFERENCE, FEW_ROWS, FAR_FROM_ZERO, MANY_PARTS, KINDS };
    int kind = index % KINDS;
    case_begin(net);
    cleat_batch_norm_desc desc =
        CLEAT_BATCH_NORM(.epsilon = any_epsilon(net), .training = kind != INFERENCE);
    int channels = kind == ALIGNED ? 4 * case_int(net, 4, 5) : 2 * case_int(net, 8, 9) + 1;
    // Enough rows for two parts on a GPU, or for three on a CPU.
    int rows = kind == MANY_PARTS ? case_int(net, 1501, 1600)
               : kind == RAGGED   ? case_int(net, 129, 140)
                                  : case_int(net, 17, 40);
    operand_spec spec = {CLEAT_SHAPE(2, rows, channels),
                         .layout = kind == ALIGNED ? LAYOUT_ALIGNED : network_any_layout(net)};
    if (kind == FEW_ROWS)
        spec.shape =
            CLEAT_SHAPE(case_int(net, 3, 9), index < 2 * KINDS ? channels : case_size(net, 65));
    else if (kind == INFERENCE)
        spec.shape = case_shape(net, case_int(net, 1, CLEAT_MAX_RANK));
    if (index == KINDS + FEW_ROWS) {
        case_empty(net, &spec.shape);
        net->constant_result = true;
    }
    spec.values = kind == FAR_FROM_ZERO ? far_values(net, &spec.shape) : NULL;
    operand_list operands = OPERANDS(network_operand(net, spec));
    cleat_shape row = CLEAT_SHAPE(spec.shape.dims[spec.shape.rank - 1]);
    for (int i = 1; i <= 2; i++)
        operands.at[i] = optional(net, row, case_kind(net), kind == ALIGNED);
    if (kind == INFERENCE) {
        operands.at[3] = case_input(net, row);
        operands.at[4] = network_operand(net, (operand_spec){row, .positive = true});
    }
    case_end(net, &batch_norm_operator, &desc, operands);
}

void generate_layer_norm(network *net, int index) {
    enum { RAGGED, ALIGNED, ANY_AXES, LAST_AXES, FAR_FROM_ZERO, KINDS };
    int kind = index % KINDS, rank = case_int(net, 3, 4);
    case_begin(net);
    cleat_layer_norm_desc desc = CLEAT_LAYER_NORM(.epsilon = any_epsilon(net));
    int length = case_int(net, 64, net->options.tiny ? 70 : 1100);
    operand_spec spec = {
        CLEAT_SHAPE(case_int(net, 17, 20), kind == ALIGNED ? length / 16 * 16 : length | 1),
        .layout = kind == ALIGNED ? LAYOUT_ALIGNED : network_any_layout(net)};
    cleat_shape normalised = CLEAT_SHAPE(spec.shape.dims[1]);
    if (kind == ANY_AXES || kind == LAST_AXES) {
        spec.shape.rank = rank;
        normalised.rank = 0;
        for (int axis = 0, always = case_int(net, 0, rank - 2); axis < rank; axis++) {
            spec.shape.dims[axis] = axis == always ? 17 : case_int(net, 2, 3);
            desc.axes[axis] =
                axis == always ||
                (kind == LAST_AXES ? axis > always : axis < rank - 1 && case_one_in(net, 2));
            network_note(net, "axis %d is %s", axis, desc.axes[axis] ? "normalised" : "kept");
            if (desc.axes[axis])
                normalised.dims[normalised.rank++] = spec.shape.dims[axis];
        }
    }
    spec.values = kind == FAR_FROM_ZERO ? far_values(net, &spec.shape) : NULL;
    operand_list operands = OPERANDS(network_operand(net, spec));
    for (int i = 1; i <= 2; i++)
        operands.at[i] = optional(net, normalised, case_kind(net), kind == ALIGNED);
    case_end(net, &layer_norm_operator, &desc, operands);
}

void generate_dropout(network *net, int index) {
    case_begin(net);
    cleat_dropout_desc desc = CLEAT_DROPOUT(.rate = (float)case_int(net, index < 8, 7) / 10,
                                            .seed = random_bits(&net->random));
    network_note(net, "rate %g, seed %llu", desc.rate, (unsigned long long)desc.seed);
    cleat_shape shape =
        case_shape(net, index % 3 ? case_int(net, 2, CLEAT_MAX_RANK) : case_int(net, 1, 3));
    for (int axis = 0; axis < shape.rank && index % 3; axis++) {
        desc.shared_axes[axis] = axis == shape.rank - 1 ? index % 3 == 1 : case_one_in(net, 3);
        network_note(net, "axis %d is %s", axis, desc.shared_axes[axis] ? "shared" : "not shared");
    }
    cleat_value input = case_input(net, shape);
    cleat_value counter = network_operand(net, (operand_spec){.kind = case_kind(net), .type = I32});
    case_end(net, &dropout_operator, &desc, OPERANDS(input, counter));
}
