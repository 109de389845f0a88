// Tensor arguments of any type, read and written as the numbers that they stand for.
// For a tensor called x, the host defines:
//   x_TYPE  a type from storage.h
//   x_FORM  plain    an element is the number
//           scaled   the number is (element - zero) * scale
//           shifted  the same, with a scale of 1
//           truth    plain, and all but 0 is written as 1
//           limited  plain, and a number that is too large to write is a fault
#ifndef TENSOR_H
#define TENSOR_H

#include "storage.h"

// A kernel sets faults[FAULT_*] to 1, and the host reports it. ct_fault has the same order.
#define FAULTS global int *faults
#define FAULT_OVERFLOW 0
#define FAULT_INDEX 1
#define FAULT_DIVISOR 2

// These paste with a macro of their own, because what they name may itself use JOIN.
#define SUFFIX(prefix, word) prefix##word
#define SUFFIXED(prefix, word) SUFFIX(prefix, word)
#define BY_TYPE(prefix, name) SUFFIXED(prefix, name##_TYPE)
#define BY_FORM(prefix, name) SUFFIXED(prefix, name##_FORM)

#define ELEMENT(name) BY_TYPE(element_, name)
#define RAW(name) BY_TYPE(raw_, name)
#define RAW_VECTOR(name) BY_TYPE(rawv_, name)

// ---- Arguments ----

// A tensor is a buffer, the offset of its first element, what its form needs, and the stride
// between its rows. A FLAT_ one has no stride. A SOURCE never overlaps what the kernel writes,
// which lets NVIDIA read it through a cache.
#define FLAT_SOURCE(name)                                                                          \
    const global ELEMENT(name) *restrict name##_buffer,                                            \
        int name##_offset BY_FORM(TO_READ_, name)(name)
#define FLAT_INPUT(name)                                                                           \
    const global ELEMENT(name) * name##_buffer, int name##_offset BY_FORM(TO_READ_, name)(name)
#define FLAT_OUTPUT(name)                                                                          \
    global ELEMENT(name) * name##_buffer, int name##_offset BY_FORM(TO_WRITE_, name)(name)
#define SOURCE(name) FLAT_SOURCE(name), int name##_stride
#define INPUT(name) FLAT_INPUT(name), int name##_stride
#define OUTPUT(name) FLAT_OUTPUT(name), int name##_stride
#define DATA(name) (name##_buffer + name##_offset)
#define STRIDE(name) name##_stride

// A mapping is the scale, or for an output its inverse, and the zero.
#define TO_READ_plain(name)
#define TO_READ_scaled(name) , float2 name##_mapping
#define TO_READ_shifted TO_READ_scaled
#define TO_READ_truth(name)
#define TO_READ_limited(name)
#define TO_WRITE_plain(name)
#define TO_WRITE_scaled TO_READ_scaled
#define TO_WRITE_shifted TO_READ_scaled
#define TO_WRITE_truth(name)
#define TO_WRITE_limited(name) , global int *name##_faults

// A helper that loads or stores x has the variables `float2 x_mapping` and, to store,
// `global int *x_faults`. Its caller gets their values from these, whatever the form.
#define MAPPING(name) BY_FORM(MAPPING_, name)(name)
#define MAPPING_plain(name) (float2)(1.0f, 0.0f)
#define MAPPING_scaled(name) name##_mapping
#define MAPPING_shifted MAPPING_scaled
#define MAPPING_truth MAPPING_plain
#define MAPPING_limited MAPPING_plain
#define FAULTS_OF(name) BY_FORM(FAULTS_OF_, name)(name)
#define FAULTS_OF_plain(name) 0
#define FAULTS_OF_scaled(name) 0
#define FAULTS_OF_shifted(name) 0
#define FAULTS_OF_truth(name) 0
#define FAULTS_OF_limited(name) name##_faults

// ---- Reading ----

// `how` is one, packed, vector or lanes, as in storage.h. These two leave elements as they are.
#define READ(how, name) BY_TYPE(read_##how##_, name)
#define WRITE(how, name) BY_TYPE(write_##how##_, name)

#define MEANING_plain(value, mapping) (value)
#define MEANING_scaled(value, mapping) (((value) - (mapping).y) * (mapping).x)
#define MEANING_shifted(value, mapping) ((value) - (mapping).y)
#define MEANING_truth MEANING_plain
#define MEANING_limited MEANING_plain
#define DECODE(name, raw) BY_FORM(MEANING_, name)(CONVERT(NUMBER, raw), name##_mapping)
#define DECODE_ONE(name, raw) BY_FORM(MEANING_, name)((number)(raw), name##_mapping)

#define LOAD_ONE(name, from) DECODE_ONE(name, READ(one, name)(from))
#define LOAD_PACKED(name, from) DECODE(name, READ(packed, name)(from))
#define LOAD_VECTOR(name, from) DECODE(name, READ(vector, name)(from))
#define LOAD_LANES(name, from, count) DECODE(name, READ(lanes, name)(from, count))

// Unlike LOAD_LANES, this gives the number 0 in the lanes past `count`.
#define LOAD_PRESENT(name, from, count)                                                            \
    BY_FORM(PRESENT_, name)(LOAD_LANES(name, from, count), count)
#define PRESENT_plain(value, count) (value)
#define PRESENT_scaled(value, count) (LANE_INDICES < (count) ? (value) : (floatv)(0.0f))
#define PRESENT_shifted PRESENT_scaled
#define PRESENT_truth PRESENT_plain
#define PRESENT_limited PRESENT_plain

// ---- Writing ----

#define narrow_float(value) CONVERT(float, value)

// A NaN becomes the lowest value. Adding the float below one half rounds halves away from 0, and
// nothing that is less than one half.
#define DEFINE_ROUNDING(T, lowest, highest)                                                        \
    HELPER rawv_##T round_##T(floatv value, float2 mapping) {                                      \
        floatv low = lowest - mapping.y, high = highest - mapping.y, steps = value * mapping.x;    \
        steps = steps > low ? steps : low;                                                         \
        steps = SMALLER(steps, high);                                                              \
        steps += steps < 0.0f ? (floatv)(-0.49999997f) : (floatv)(0.49999997f);                    \
        return CONVERT(T, CONVERT(int, steps) + (int)mapping.y);                                   \
    }
#if EXACT
#define NARROW(T, value) CONVERT(T, value)
#else
#define NARROW(T, value) JOIN(JOIN(convert_, VECTOR_OF(T)), _sat)(value)
#endif
#ifdef HAS_char
DEFINE_ROUNDING(char, -128.0f, 127.0f)
#define narrow_char(value) NARROW(char, value)
#endif
#ifdef HAS_uchar
DEFINE_ROUNDING(uchar, 0.0f, 255.0f)
#define narrow_uchar(value) NARROW(uchar, value)
#endif
#ifdef HAS_short
DEFINE_ROUNDING(short, -32768.0f, 32767.0f)
#define narrow_short(value) NARROW(short, value)
#endif
#ifdef HAS_int
DEFINE_ROUNDING(int, -2147483648.0f, 2147483520.0f)
#define narrow_int(value) NARROW(int, value)
#endif
#define narrow_long(value) NARROW(long, value)

#ifdef HAS_half
// From 65520 on, a finite number would round to infinity.
HELPER floatv check_half(floatv value, int count, global int *faults) {
    intv size = BITS_AS(int, value) & 0x7fffffff;
    intv too_large = (size >= as_int(65520.0f)) & (size < 0x7f800000);
    if (any_lane(too_large) && any_lane(too_large & (LANE_INDICES < count)))
        faults[FAULT_OVERFLOW] = 1;
    return value;
}
#endif

// With CONVERT, LLVM would fold the mask into a widening of bits that Oclgrind gets wrong.
HELPER VECTOR_OF(uchar) truth_of(numberv value) {
    return JOIN(convert_, VECTOR_OF(uchar))(value != (number)0) & (uchar)1;
}

// These have the type pasted on by a macro that BY_FORM does not use.
#define TYPED(prefix, name) JOIN(prefix, name##_TYPE)
#define ENCODE_plain(name, value, count) TYPED(narrow_, name)(value)
#define ENCODE_scaled(name, value, count) TYPED(round_, name)(value, name##_mapping)
#define ENCODE_shifted ENCODE_scaled
#define ENCODE_truth(name, value, count) truth_of(value)
#define ENCODE_limited(name, value, count) check_half(CONVERT(float, value), count, name##_faults)
#define ENCODE(name, value, count) BY_FORM(ENCODE_, name)(name, value, count)

#define STORE_ONE(name, value, to) WRITE(one, name)(ENCODE(name, (numberv)(value), 1), to)
#define STORE_VECTOR(name, value, to) WRITE(vector, name)(ENCODE(name, value, VEC), to)
#define STORE_LANES(name, value, to, count)                                                        \
    WRITE(lanes, name)(ENCODE(name, value, count), to, count)

#endif
