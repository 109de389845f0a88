// Vectors of a width chosen at compile time, and the type that a kernel computes in.
//   VEC     lanes in a vector: 1, 4, 8 or 16
//   NUMBER  int or long for a kernel that computes exactly; otherwise it is float
//   CPU     1 for the cpu family
#ifndef VECTOR_H
#define VECTOR_H

#ifndef VEC
#define VEC 1
#endif
#ifndef CPU
#define CPU 0
#endif
#ifdef NUMBER
#define EXACT 1
#else
#define EXACT 0
#define NUMBER float
#endif

// A helper that is called rather than inlined forces its caller's tile out of registers. It is
// neither static, which OpenCL C 1.1 lacks, nor inline, which may fail to link.
#ifdef __clang__
#define HELPER __attribute__((always_inline))
#else
#define HELPER
#endif

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)

#if VEC == 1
#define VECTOR_OF(type) type
#define FIRST_LANE(value) (value)
#define LANE_INDICES 0
#else
#define VECTOR_OF(type) JOIN(type, VEC)
#define FIRST_LANE(value) (value).s0
#define LANE_INDICES JOIN(LANE_INDICES_, VEC)
#endif
#define LANE_INDICES_4 (int4)(0, 1, 2, 3)
#define LANE_INDICES_8 (int8)(0, 1, 2, 3, 4, 5, 6, 7)
#define LANE_INDICES_16 (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)

typedef NUMBER number;
typedef VECTOR_OF(NUMBER) numberv;
typedef VECTOR_OF(float) floatv;
typedef VECTOR_OF(int) intv;
typedef VECTOR_OF(uint) uintv;

// As a cast of each lane. A CPU driver's own conversions may work lane by lane.
#if VEC == 1
#define CONVERT(type, value) ((type)(value))
#elif CPU && defined(__clang__)
#define CONVERT(type, value) __builtin_convertvector(value, VECTOR_OF(type))
#else
#define CONVERT(type, value) JOIN(convert_, VECTOR_OF(type))(value)
#endif
#define BITS_AS(type, value) JOIN(as_, VECTOR_OF(type))(value)

// A vector of VEC private scalars.
#if VEC == 1
#define GATHER(lanes) ((lanes)[0])
#else
#define GATHER(lanes) JOIN(vload, VEC)(0, lanes)
#endif

// Whether a comparison holds in some lane.
HELPER bool any_lane(intv truths) {
#if VEC == 1
    return truths;
#else
#if VEC == 16
    int8 eight = truths.lo | truths.hi;
#elif VEC == 8
    int8 eight = truths;
#endif
#if VEC == 4
    int4 four = truths;
#else
    int4 four = eight.lo | eight.hi;
#endif
    int2 two = four.lo | four.hi;
    return two.x | two.y;
#endif
}

// Unlike fmax and fmin, these keep a NaN in `a`, and are one instruction on a CPU.
#define LARGER(a, b) ((a) < (b) ? (b) : (a))
#define SMALLER(a, b) ((a) > (b) ? (b) : (a))
// These keep a NaN on either side.
#define maximum(a, b) ((a) > (b) || (a) != (a) ? (a) : (b))
#define minimum(a, b) ((a) < (b) || (a) != (a) ? (a) : (b))

// Where the cell `index` of a row of `length` >= VEC elements starts. The last vector steps back to
// end with the row, and so writes a few of its neighbour's values again.
HELPER int overlapping_start(int index, int length) {
    return min(index * VEC, length - VEC);
}

#endif
