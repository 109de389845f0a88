// Cases of conversion, to a given type and to a grid that is chosen at run time.
#include "ops/cases.h"

#include "ops/dynamic_range.h"

#include <criterion/criterion.h>
#include <math.h>

typedef enum convert_kind { TIES, SATURATION, ANY_SCALE, CONVERT_KINDS } convert_kind;

// Each turn round this list pairs every type with another.
static const type_choice types[] = {F32, QU8, QI8, F16, I32, I64, BOOL8, U8, QI16, I16, QI32, I8};

// `step` is that of the result, and no value lies beyond `limit`.
static float awkward_value(network *net, convert_kind kind, float step, float limit) {
    static const float large[] = {127.5f, 255.5f,  2049,    2051,    32767.5f, 65519,
                                  65536,  0x1p24f, 0x1p31f, 0x1p32f, 0x1p63f,  INFINITY};
    static const float small[] = {0, 0.49999997f, 0.5f, 0.99999994f, 0x1p-20f, 1 + 0x1p-11f};
    float sign = case_one_in(net, 2) ? step : -step, steps;
    if (kind == TIES)
        steps = case_one_in(net, 4) ? small[case_int(net, 0, CT_COUNT(small) - 1)]
                                    : (float)case_int(net, 0, 60) / 2;
    else if (kind == SATURATION && case_one_in(net, 2))
        steps = large[case_int(net, 0, CT_COUNT(large) - 1)];
    else
        steps = case_one_in(net, 9) ? 0 : 90 * random_value(&net->random);
    return fmaxf(fminf(sign * steps, limit), -limit);
}

void generate_convert(network *net, int index) {
    convert_kind kind = (convert_kind)(index % CONVERT_KINDS);
    int pair = index / CONVERT_KINDS, turn = pair / CT_COUNT(types);
    type_choice from = types[pair % CT_COUNT(types)];
    type_choice to = types[(pair + 1 + 7 * turn) % CT_COUNT(types)];
    net->options.typing.exact_scales = kind != ANY_SCALE;
    case_begin(net);

    float step = to < QU8 ? 1 : kind == ANY_SCALE ? 0.3f : 0.25f;
    float limit = from >= QU8 ? 400 * step : from == F16 || to == F16 ? 65519 : INFINITY;
    operand_spec spec = {.shape = CLEAT_SHAPE(case_int(net, 3, 5), case_int(net, 33, 47)),
                         .layout = network_any_layout(net),
                         .type = from};
    float values[5 * 47];
    for (int i = 0; i < CT_COUNT(values); i++)
        values[i] = awkward_value(net, kind, step, limit);
    bool whole_range =
        from == BOOL8 || (from >= U8 && from <= I64 && to != F16 && kind == SATURATION);
    spec.values = whole_range ? NULL : values;

    cleat_value input = network_operand(net, spec);
    cleat_convert_desc desc = network_conversion(net, input, to);
    // Twice the step, so that whole numbers meet ties too.
    if (to >= QU8)
        desc.quantisation.scale = from >= U8 && from <= I64 ? 8 * step : step;
    case_end(net, &convert_operator, &desc, OPERANDS(input));
}

// Members differ in size and in sign, so that one grid for all would show.
static const float *members(network *net, int count, int length) {
    float *values = CT_NEW(&net->arena, float, count);
    cr_assert_not_null(values);
    for (int first = 0; first < count; first += length) {
        float size = case_one_in(net, 6) ? 0 : ldexpf(1, case_int(net, -6, 6));
        float shift = (float)case_int(net, -2, 2);
        for (int i = 0; i < length; i++)
            values[first + i] = size * (random_value(&net->random) + shift);
        // A search that misses one element misses this.
        values[first + (case_one_in(net, 3) ? length - 1 : case_int(net, 0, length - 1))] =
            size * (case_one_in(net, 2) ? 5.0f : -5.0f);
    }
    return values;
}

void generate_dynamic_range(network *net, int index) {
    enum { ROWS, IMAGE, ACROSS_ROWS, LONG_ROWS, ANY_AXES, SINGLES_OR_EMPTY, KINDS };
    int kind = index % KINDS, turn = index / KINDS, side = net->options.tiny ? 12 : 77;
    cleat_shape shape = case_shape(net, kind == ROWS ? 2 : case_int(net, 1, CLEAT_MAX_RANK));
    int first_axis = kind == ROWS ? 1 : case_int(net, 0, shape.rank - 1);
    if (kind == IMAGE) {
        shape = CLEAT_SHAPE(1 + turn % 2, side, side, case_int(net, 17, 19));
        first_axis = 1;
    } else if (kind == LONG_ROWS) {
        shape = CLEAT_SHAPE(3, case_int(net, 256, 300));
        first_axis = 1;
    }
    ct_dynamic_range_desc desc = CT_DYNAMIC_RANGE(.length = reference_step(&shape, first_axis - 1),
                                                  .asymmetric = (turn / 2 + kind) % 2);
    if (kind == ACROSS_ROWS) {
        shape = CLEAT_SHAPE(case_int(net, 17, 23), 6);
        desc.length = shape.dims[0];
    } else if (kind == SINGLES_OR_EMPTY) {
        desc.length = 1;
        if (turn % 2)
            case_empty(net, &shape);
    }
    network_note(net, "length %d, asymmetric %d", desc.length, desc.asymmetric);
    operand_spec spec = {.shape = shape,
                         .layout = network_any_layout(net),
                         .values = members(net, (int)cleat_shape_elements(&shape), desc.length)};
    case_end(net, &dynamic_range_operator, &desc, OPERANDS(network_operand(net, spec)));
}
