// IEEE 754 half precision, as its bits.
#ifndef CT_BASE_HALF_H
#define CT_BASE_HALF_H

#include <stdint.h>
#include <string.h>

static inline float ct_float_of_half(uint16_t half) {
    uint32_t exponent = half >> 10 & 0x1FU, fraction = half & 0x3FFU;
    // Infinity and NaN keep the largest exponent; the others move from a bias of 15 to one of 127.
    uint32_t bits = (exponent == 0x1F ? 0xFF : exponent + 127 - 15) << 23 | fraction << 13;
    float value = (float)fraction / (1 << 24);
    if (exponent == 0)
        memcpy(&bits, &value, sizeof bits);
    // A branch on the sign of a weight would be mispredicted every other time.
    bits |= (half & 0x8000U) << 16;
    memcpy(&value, &bits, sizeof value);
    return value;
}

// Rounds to the nearest, with ties to even.
static inline uint16_t ct_half_of_float(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    uint32_t sign = bits >> 16 & 0x8000, size = bits & 0x7FFFFFFF, exponent = size >> 23;
    if (exponent >= 127 + 16)
        return (uint16_t)(sign | (size > 0x7F800000 ? 0x7E00 : 0x7C00));
    if (exponent < 127 - 25)
        return (uint16_t)sign;
    // A result that is not normal loses further bits, and its leading 1 joins the fraction.
    uint32_t dropped = exponent > 127 - 15 ? 13 : 127 - 1 - exponent;
    size = dropped == 13 ? size - ((127 - 15) << 23) : (size & 0x7FFFFF) | 0x800000;
    size += (1U << (dropped - 1)) - 1 + (size >> dropped & 1);
    return (uint16_t)(sign | size >> dropped);
}

#endif
