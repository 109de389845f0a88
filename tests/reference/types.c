// Element types, and conversion between them.
#include "reference/reference.h"

#include <float.h>
#include <math.h>

bool reference_is_quantised(reference_type type) {
    return type.quantisation.scale != 0 || type.quantisation.channel_scales;
}

bool reference_is_whole(reference_type type) {
    return type.dtype != CLEAT_FLOAT32 && type.dtype != CLEAT_FLOAT16 &&
           !reference_is_quantised(type);
}

bool reference_is_plain(reference_type type) {
    return reference_is_whole(type) && type.dtype != CLEAT_BOOL;
}

bool reference_same_type(reference_type a, reference_type b) {
    return a.dtype == b.dtype && a.quantisation.scale == b.quantisation.scale &&
           a.quantisation.zero_point == b.quantisation.zero_point &&
           a.quantisation.channel_scales == b.quantisation.channel_scales;
}

// Only a constant has a scale for each channel, so no result has.
reference_type reference_shared_type(const reference_tensor *const *operands) {
    bool shared = !operands[0]->type.quantisation.channel_scales;
    for (int i = 1; operands[i]; i++)
        shared = shared && reference_same_type(operands[i]->type, operands[0]->type);
    return shared ? operands[0]->type : (reference_type){.dtype = CLEAT_FLOAT32};
}

int64_t reference_greatest(cleat_dtype dtype) {
    if (dtype == CLEAT_BOOL || dtype == CLEAT_UINT8)
        return dtype == CLEAT_BOOL ? 1 : UINT8_MAX;
    return INT64_MAX >> (64 - 8 * cleat_dtype_size(dtype));
}

int64_t reference_least(cleat_dtype dtype) {
    return dtype == CLEAT_BOOL || dtype == CLEAT_UINT8 ? 0 : -reference_greatest(dtype) - 1;
}

double reference_scale(const reference_tensor *tensor, int position) {
    const cleat_quantisation *quantisation = &tensor->type.quantisation;
    if (!quantisation->channel_scales)
        return quantisation->scale;
    reference_index index = reference_unravel(&tensor->shape, position);
    return quantisation->channel_scales[index.at[quantisation->channel_axis]];
}

// A float16 has 11 digits, and none below 2^-24.
double reference_half(double value) {
    int exponent;
    frexp(value, &exponent);
    double step = ldexp(1, exponent - 11 < -24 ? -24 : exponent - 11);
    return isfinite(value) ? rint(value / step) * step : value;
}

static int64_t saturate(double whole, cleat_dtype dtype) {
    if (whole >= (double)reference_greatest(dtype))
        return reference_greatest(dtype);
    return whole <= (double)reference_least(dtype) ? reference_least(dtype) : (int64_t)whole;
}

static reference_cell nearest(const reference_tensor *tensor, int position, double value) {
    cleat_dtype dtype = tensor->type.dtype;
    if (dtype == CLEAT_FLOAT16)
        return reference_exact(reference_half(value));
    if (dtype == CLEAT_BOOL)
        return reference_integer(value != 0);
    if (reference_is_plain(tensor->type))
        return reference_integer(saturate(trunc(value), dtype));
    double scale = reference_scale(tensor, position);
    double zero_point = tensor->type.quantisation.zero_point;
    double element = (double)saturate(round(value / scale) + zero_point, dtype);
    return reference_exact((element - zero_point) * scale);
}

static bool is_power_of_two(double value) {
    int exponent;
    return frexp(value, &exponent) == 0.5;
}

// The result has no error unless the number may lie on either side of a boundary, so conversions
// are held to the very element wherever fp32 can tell which it is.
void reference_store(reference_tensor *tensor, int position, reference_cell cell) {
    if (tensor->type.dtype == CLEAT_FLOAT32) {
        tensor->cells[position] = cell;
        return;
    }
    double error = isfinite(cell.value) ? cell.error : 0;
    if (reference_is_quantised(tensor->type) && isfinite(cell.value) &&
        !is_power_of_two(reference_scale(tensor, position)))
        error += 3 * FLT_EPSILON * fabs(cell.value);
    reference_cell result = nearest(tensor, position, cell.value);
    result.error = fmax(result.value - nearest(tensor, position, cell.value - error).value,
                        nearest(tensor, position, cell.value + error).value - result.value);
    if (tensor->type.dtype == CLEAT_BOOL)
        result.error = error > 0 && fabs(cell.value) <= error;
    tensor->cells[position] = result;
}

// An element is rounded once as an integer, and once more by its scale.
const reference_tensor *reference_real(ct_arena *arena, const reference_tensor *tensor) {
    if (!tensor || tensor->type.dtype == CLEAT_FLOAT32)
        return tensor;
    reference_tensor real = reference_zeros(arena, tensor->shape);
    for (int i = 0; i < real.count; i++) {
        reference_cell cell = tensor->cells[i];
        // From 2^53 on, a double has been rounded itself.
        bool exact = (float)cell.value == cell.value && !(fabs(cell.value) >= 0x1p53);
        bool rounds = !exact && isfinite(cell.value);
        real.cells[i] = reference_near(
            cell.value, cell.error + (rounds ? 2 * FLT_EPSILON * fabs(cell.value) : 0));
    }
    return ct_duplicate(arena, &real, 1, sizeof real);
}

const reference_tensor *reference_read_for(ct_arena *arena, const reference_tensor *tensor,
                                           reference_type type) {
    return reference_same_type(tensor->type, type) ? tensor : reference_real(arena, tensor);
}

static reference_cell reinterpret(const reference_tensor *input, const reference_tensor *output,
                                  int position) {
    reference_cell cell = input->cells[position];
    if (reference_is_quantised(input->type)) {
        double scale = reference_scale(input, position);
        double error = round(cell.error / scale);
        cell = reference_integer(llround(cell.value / scale) + input->type.quantisation.zero_point);
        cell.error = error;
    }
    if (!reference_is_quantised(output->type))
        return cell;
    double scale = reference_scale(output, position);
    return reference_near((cell.value - output->type.quantisation.zero_point) * scale,
                          cell.error * scale);
}

reference_tensor reference_convert(ct_arena *arena, const void *descriptor,
                                   const reference_tensor *const *operands) {
    const cleat_convert_desc *desc = descriptor;
    const reference_tensor *input = operands[0], *real = reference_real(arena, input);
    reference_tensor output =
        reference_typed(arena, input->shape, (reference_type){desc->dtype, desc->quantisation});
    for (int i = 0; i < output.count; i++) {
        if (desc->reinterpret) {
            output.cells[i] = reinterpret(input, &output, i);
        } else if (reference_is_whole(input->type) && reference_is_plain(output.type)) {
            output.cells[i] =
                reference_integer(reference_wrap(desc->dtype, (uint64_t)input->cells[i].integer));
            output.cells[i].error = input->cells[i].error;
        } else {
            reference_store(&output, i, real->cells[i]);
        }
    }
    return output;
}
