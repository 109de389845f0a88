// Tensor arguments, and vectors of a width chosen at compile time.
//   VEC      floats in a floatv: 1, 4, 8 or 16
//   ALIGNED  1 if VEC is 4 and every load_vector and store_vector is on a 16-byte boundary
//   WHOLE    1 if every load_lanes and store_lanes has VEC lanes, and is aligned if VEC is 4
//   CPU      1 for the cpu family
#ifndef TENSOR_H
#define TENSOR_H

#ifndef VEC
#define VEC 1
#endif
#ifndef ALIGNED
#define ALIGNED 0
#endif
#ifndef WHOLE
#define WHOLE 0
#endif
#ifndef CPU
#define CPU 0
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

// A tensor is a buffer, the offset of its first element, and the stride between its rows.
// A SOURCE never overlaps what the kernel writes, which lets NVIDIA read it through a cache.
#define SOURCE(name)                                                                               \
    const global float *restrict name##_buffer, int name##_offset, int name##_stride
#define INPUT(name) const global float *name##_buffer, int name##_offset, int name##_stride
#define OUTPUT(name) global float *name##_buffer, int name##_offset, int name##_stride
#define DATA(name) (name##_buffer + name##_offset)
#define STRIDE(name) name##_stride

#if VEC == 1
typedef float floatv;
#else
typedef JOIN(float, VEC) floatv;
#endif

// Some compilers split vloadn into scalar loads, so it is the last resort.
#if VEC == 1 || (CPU && defined(__clang__))
typedef floatv __attribute__((aligned(4))) loose_floatv;
#define LOAD_ANYWHERE(from) (*(const global loose_floatv *)(from))
#define STORE_ANYWHERE(value, to) (*(global loose_floatv *)(to) = (value))
#else
#define LOAD_ANYWHERE(from) JOIN(vload, VEC)(0, from)
#define STORE_ANYWHERE(value, to) JOIN(vstore, VEC)(value, 0, to)
#endif

HELPER floatv load_vector(const global float *from) {
#if VEC == 4 && ALIGNED
    return *(const global float4 *)from;
#else
    return LOAD_ANYWHERE(from);
#endif
}

HELPER void store_vector(floatv value, global float *to) {
#if VEC == 4 && ALIGNED
    *(global float4 *)to = value;
#else
    STORE_ANYWHERE(value, to);
#endif
}

// Partial vectors go by halves, because indexing lanes would push them out of registers.
#if VEC > 1 && !WHOLE
HELPER float4 load_part4(const global float *from, int count) {
    return (float4)(count > 0 ? from[0] : 0.0f, count > 1 ? from[1] : 0.0f,
                    count > 2 ? from[2] : 0.0f, 0.0f);
}

HELPER void store_part4(float4 value, global float *to, int count) {
    if (count > 0)
        to[0] = value.x;
    if (count > 1)
        to[1] = value.y;
    if (count > 2)
        to[2] = value.z;
}

#define DEFINE_PARTS(N, HALF)                                                                      \
    HELPER float##N load_part##N(const global float *from, int count) {                            \
        int split = count >= HALF ? HALF : 0;                                                      \
        float##HALF part = load_part##HALF(from + split, count - split);                           \
        return split ? (float##N)(vload##HALF(0, from), part)                                      \
                     : (float##N)(part, (float##HALF)(0.0f));                                      \
    }                                                                                              \
    HELPER void store_part##N(float##N value, global float *to, int count) {                       \
        int split = count >= HALF ? HALF : 0;                                                      \
        if (split)                                                                                 \
            vstore##HALF(value.lo, 0, to);                                                         \
        store_part##HALF(split ? value.hi : value.lo, to + split, count - split);                  \
    }
#if VEC >= 8
DEFINE_PARTS(8, 4)
#endif
#if VEC == 16
DEFINE_PARTS(16, 8)
#endif
#endif

// The first `count` lanes, which is at least 1 and may be more than VEC. The rest load as 0.
HELPER floatv load_lanes(const global float *from, int count) {
#if VEC == 4 && WHOLE
    return *(const global float4 *)from;
#elif VEC == 1 || WHOLE
    return LOAD_ANYWHERE(from);
#else
    if (count >= VEC)
        return LOAD_ANYWHERE(from);
    return JOIN(load_part, VEC)(from, count);
#endif
}

HELPER void store_lanes(floatv value, global float *to, int count) {
#if VEC == 4 && WHOLE
    *(global float4 *)to = value;
#elif VEC == 1 || WHOLE
    STORE_ANYWHERE(value, to);
#else
    if (count >= VEC)
        STORE_ANYWHERE(value, to);
    else
        JOIN(store_part, VEC)(value, to, count);
#endif
}

// A vector of VEC private floats.
HELPER floatv gather(const float *lanes) {
#if VEC == 1
    return lanes[0];
#else
    return JOIN(vload, VEC)(0, lanes);
#endif
}

// Unlike fmax and fmin, these keep a NaN in `a`, and are one instruction on a CPU.
#define LARGER(a, b) ((a) < (b) ? (b) : (a))
#define SMALLER(a, b) ((a) > (b) ? (b) : (a))
// These keep a NaN on either side.
#define maximum(a, b) ((a) > (b) || (a) != (a) ? (a) : (b))
#define minimum(a, b) ((a) < (b) || (a) != (a) ? (a) : (b))

// Where the cell `index` of a row of `length` >= VEC floats starts. The last vector steps back to
// end with the row, and so writes a few of its neighbour's values again.
HELPER int overlapping_start(int index, int length) {
    return min(index * VEC, length - VEC);
}

#endif
