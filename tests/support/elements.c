#include "support/elements.h"

#include "base/text.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

typedef union any_element {
    float single;
    uint8_t bits8;
    uint16_t bits16;
    uint32_t bits32;
    uint64_t bits64;
} any_element;

enum { HALF_SIGN = 0x8000, HALF_INFINITY = 0x7c00, HALF_NAN = 0x7e00 };

// `value` is one that a float16 holds.
static uint16_t half_bits(double value) {
    int sign = signbit(value) ? HALF_SIGN : 0, exponent;
    if (!isfinite(value))
        return (uint16_t)(isnan(value) ? HALF_NAN : sign | HALF_INFINITY);
    frexp(fmax(fabs(value), 0x1p-14), &exponent);
    // The leading digit of a normal number carries into the exponent.
    return (uint16_t)(sign + (exponent + 13) * 1024 + (int)ldexp(fabs(value), 11 - exponent));
}

static double half_value(int bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double magnitude = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
    if (exponent == 31)
        magnitude = fraction ? NAN : INFINITY;
    return bits & HALF_SIGN ? -magnitude : magnitude;
}

void element_write(const reference_tensor *tensor, int position, void *element) {
    reference_cell cell = tensor->cells[position];
    size_t size = cleat_dtype_size(tensor->type.dtype);
    if (reference_is_quantised(tensor->type))
        cell.integer = llround(cell.value / reference_scale(tensor, position)) +
                       tensor->type.quantisation.zero_point;
    any_element any = {.bits64 = (uint64_t)cell.integer};
    if (tensor->type.dtype == CLEAT_FLOAT32)
        any.single = (float)cell.value;
    else if (tensor->type.dtype == CLEAT_FLOAT16)
        any.bits16 = half_bits(cell.value);
    else if (size == 1)
        any.bits8 = (uint8_t)cell.integer;
    else if (size == 2)
        any.bits16 = (uint16_t)cell.integer;
    else if (size == 4)
        any.bits32 = (uint32_t)cell.integer;
    memcpy(element, &any, size);
}

reference_cell element_read(const reference_tensor *tensor, int position, const void *element) {
    cleat_dtype dtype = tensor->type.dtype;
    size_t size = cleat_dtype_size(dtype);
    any_element any = {.bits64 = 0};
    memcpy(&any, element, size);
    if (dtype == CLEAT_FLOAT32 || dtype == CLEAT_FLOAT16)
        return reference_exact(dtype == CLEAT_FLOAT32 ? any.single : half_value(any.bits16));
    uint64_t bits = size == 1   ? any.bits8
                    : size == 2 ? any.bits16
                    : size == 4 ? any.bits32
                                : any.bits64;
    // A bool is read as its whole byte, so that nothing but 1 passes for true.
    int64_t integer = reference_wrap(dtype == CLEAT_BOOL ? CLEAT_UINT8 : dtype, bits);
    if (!reference_is_quantised(tensor->type))
        return reference_integer(integer);
    return reference_exact(((double)integer - tensor->type.quantisation.zero_point) *
                           reference_scale(tensor, position));
}

void *elements_of(ct_arena *arena, const reference_tensor *tensor) {
    size_t size = cleat_dtype_size(tensor->type.dtype);
    char *elements = (char *)CT_NEW(arena, any_element, tensor->count);
    cr_assert_not_null(elements);
    for (int i = 0; i < tensor->count; i++)
        element_write(tensor, i, elements + (size_t)i * size);
    return elements;
}

const char *type_text(reference_type type) {
    static char text[100];
    const cleat_quantisation *quantisation = &type.quantisation;
    snprintf(text, sizeof text, "%s", cleat_dtype_name(type.dtype));
    if (quantisation->channel_scales)
        ct_append(text, sizeof text, ", scales along axis %d", quantisation->channel_axis);
    else if (quantisation->scale != 0)
        ct_append(text, sizeof text, ", scale %g", quantisation->scale);
    if (reference_is_quantised(type))
        ct_append(text, sizeof text, ", zero point %d", quantisation->zero_point);
    return text;
}
