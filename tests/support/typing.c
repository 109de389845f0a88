#include "support/typing.h"

#include <criterion/criterion.h>
#include <math.h>

bool choice_has_channels(type_choice choice) {
    return choice == CHANNELS_U8 || choice == CHANNELS_I8;
}

static float draw_scale(random_stream *random, double span, double levels, bool exact) {
    double scale = span / levels * random_int(random, 900, 1100) / 1000;
    return (float)(exact ? exp2(round(log2(scale))) : scale);
}

reference_type draw_type(ct_arena *arena, random_stream *random, type_choice choice,
                         const reference_tensor *values, int channel_axis, bool exact_scales) {
    static const cleat_dtype dtypes[] = {
        [F16] = CLEAT_FLOAT16,      [BOOL8] = CLEAT_BOOL, [U8] = CLEAT_UINT8,
        [I8] = CLEAT_INT8,          [I16] = CLEAT_INT16,  [I32] = CLEAT_INT32,
        [I64] = CLEAT_INT64,        [QU8] = CLEAT_UINT8,  [QI8] = CLEAT_INT8,
        [QI16] = CLEAT_INT16,       [QI32] = CLEAT_INT32, [CHANNELS_U8] = CLEAT_UINT8,
        [CHANNELS_I8] = CLEAT_INT8,
    };
    reference_type type = {.dtype = dtypes[choice]};
    if (choice < QU8)
        return type;

    double largest = 0;
    for (int i = 0; i < values->count; i++)
        if (isfinite(values->cells[i].value))
            largest = fmax(largest, fabs(values->cells[i].value));
    double span = largest > 0 ? 2 * largest : 1;
    double levels = cleat_dtype_size(type.dtype) == 1 ? 255 : 65535;
    if (type.dtype != CLEAT_INT32 && choice != CHANNELS_I8)
        type.quantisation.zero_point =
            (type.dtype == CLEAT_UINT8 ? 128 : 0) +
            random_int(random, 1, 30) * (random_one_in(random, 2) ? 1 : -1);
    if (!choice_has_channels(choice)) {
        type.quantisation.scale = draw_scale(random, span, levels, exact_scales);
        return type;
    }
    float *scales = CT_NEW(arena, float, values->shape.dims[channel_axis]);
    cr_assert_not_null(scales);
    for (int i = 0; i < values->shape.dims[channel_axis]; i++)
        scales[i] = draw_scale(random, span * random_int(random, 1, 3), levels, exact_scales);
    type.quantisation.channel_scales = scales;
    type.quantisation.channel_axis = channel_axis;
    return type;
}

reference_type bias_type(ct_arena *arena, const reference_tensor *input,
                         const reference_tensor *weights) {
    const cleat_quantisation *given = &weights->type.quantisation;
    float input_scale = input->type.quantisation.scale;
    reference_type type = {CLEAT_INT32, {.scale = input_scale * given->scale}};
    if (!given->channel_scales)
        return type;
    float *scales = CT_NEW(arena, float, weights->shape.dims[given->channel_axis]);
    cr_assert_not_null(scales);
    for (int i = 0; i < weights->shape.dims[given->channel_axis]; i++)
        scales[i] = input_scale * given->channel_scales[i];
    type.quantisation.channel_scales = scales;
    return type;
}

int64_t draw_integer(random_stream *random, cleat_dtype dtype) {
    int64_t small = random_int(random, 0, 3);
    if (dtype == CLEAT_BOOL)
        return small / 2;
    switch (random_int(random, 0, 7)) {
    case 0:
        return reference_least(dtype) + small;
    case 1:
        return reference_greatest(dtype) - small;
    case 2:
    case 3:
        return reference_wrap(dtype, random_bits(random));
    default:
        return reference_wrap(dtype, (uint64_t)(int64_t)random_int(random, -9, 9));
    }
}
