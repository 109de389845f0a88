// Moving elements between memory and registers, as they are. For each type T in use there are:
//   element_T, raw_T, rawv_T       the type in memory, in a register, and as a vector
//   read_one_T, write_one_T        one element
//   read_packed_T, write_packed_T  a vector that is aligned to its own size
//   read_vector_T, write_vector_T  a vector
//   read_lanes_T, write_lanes_T    its first `count` lanes, where `count` is at least 1 and may be
//                                  more than VEC; the rest are read as 0
// A half is a float in registers, so it needs no extension.
//   HAS_T    defined for each type in use but float
//   ALIGNED  1 if VEC is 4 and every vector is on a boundary of four elements
//   WHOLE    1 if every access to lanes has VEC of them, and is aligned if VEC is 4
#ifndef STORAGE_H
#define STORAGE_H

#include "vector.h"

#ifndef ALIGNED
#define ALIGNED 0
#endif
#ifndef WHOLE
#define WHOLE 0
#endif

// Some compilers split vloadn into scalar loads, so it is the last resort.
#if VEC == 1 || (CPU && defined(__clang__))
#define DEFINE_LOOSE(T) typedef rawv_##T __attribute__((aligned(sizeof(T)))) loose_##T;
#define READ_ANYWHERE(T, from) (*(const global loose_##T *)(from))
#define WRITE_ANYWHERE(T, value, to) (*(global loose_##T *)(to) = (value))
#else
#define DEFINE_LOOSE(T)
#define READ_ANYWHERE(T, from) JOIN(vload, VEC)(0, from)
#define WRITE_ANYWHERE(T, value, to) JOIN(vstore, VEC)(value, 0, to)
#endif

// Partial vectors go by halves, because indexing lanes would push them out of registers.
#define DEFINE_PARTS_OF(T, N, HALF)                                                                \
    HELPER T##N read_part##N##T(const global T *from, int count) {                                 \
        int split = count >= HALF ? HALF : 0;                                                      \
        T##HALF part = read_part##HALF##T(from + split, count - split);                            \
        return split ? (T##N)(vload##HALF(0, from), part) : (T##N)(part, (T##HALF)(0));            \
    }                                                                                              \
    HELPER void write_part##N##T(T##N value, global T *to, int count) {                            \
        int split = count >= HALF ? HALF : 0;                                                      \
        if (split)                                                                                 \
            vstore##HALF(value.lo, 0, to);                                                         \
        write_part##HALF##T(split ? value.hi : value.lo, to + split, count - split);               \
    }
#define DEFINE_PARTS_4(T)                                                                          \
    HELPER T##4 read_part4##T(const global T *from, int count) {                                   \
        return (T##4)(count > 0 ? from[0] : (T)0, count > 1 ? from[1] : (T)0,                      \
                      count > 2 ? from[2] : (T)0, (T)0);                                           \
    }                                                                                              \
    HELPER void write_part4##T(T##4 value, global T *to, int count) {                              \
        if (count > 0)                                                                             \
            to[0] = value.x;                                                                       \
        if (count > 1)                                                                             \
            to[1] = value.y;                                                                       \
        if (count > 2)                                                                             \
            to[2] = value.z;                                                                       \
    }
#define DEFINE_PARTS_8(T) DEFINE_PARTS_4(T) DEFINE_PARTS_OF(T, 8, 4)
#define DEFINE_PARTS_16(T) DEFINE_PARTS_8(T) DEFINE_PARTS_OF(T, 16, 8)

#define PART(verb, T) JOIN(JOIN(verb, VEC), T)
#if VEC == 1 || WHOLE
#define DEFINE_PARTS(T)
#define IF_PARTIAL(part, otherwise) otherwise
#else
#define DEFINE_PARTS JOIN(DEFINE_PARTS_, VEC)
#define IF_PARTIAL(part, otherwise)                                                                \
    if (count >= VEC)                                                                              \
        otherwise;                                                                                 \
    else                                                                                           \
        part
#endif

// Needs the type's read_anywhere_T and write_anywhere_T, and its parts. A caller's buffer may be
// aligned to no more than 16 bytes.
#define DEFINE_VECTORS(T)                                                                          \
    HELPER rawv_##T read_vector_##T(const global element_##T *from) {                              \
        return VEC == 4 && ALIGNED && sizeof *from <= 4 ? read_packed_##T(from)                    \
                                                        : read_anywhere_##T(from);                 \
    }                                                                                              \
    HELPER void write_vector_##T(rawv_##T value, global element_##T *to) {                         \
        if (VEC == 4 && ALIGNED && sizeof *to <= 4)                                                \
            write_packed_##T(value, to);                                                           \
        else                                                                                       \
            write_anywhere_##T(value, to);                                                         \
    }                                                                                              \
    HELPER rawv_##T read_lanes_##T(const global element_##T *from, int count) {                    \
        if (VEC == 4 && WHOLE && sizeof *from <= 4)                                                \
            return read_packed_##T(from);                                                          \
        IF_PARTIAL(return PART(read_part, T)(from, count), return read_anywhere_##T(from));        \
    }                                                                                              \
    HELPER void write_lanes_##T(rawv_##T value, global element_##T *to, int count) {               \
        if (VEC == 4 && WHOLE && sizeof *to <= 4)                                                  \
            write_packed_##T(value, to);                                                           \
        else                                                                                       \
            IF_PARTIAL(PART(write_part, T)(value, to, count), write_anywhere_##T(value, to));      \
    }

#define DEFINE_STORAGE(T)                                                                          \
    typedef T element_##T, raw_##T;                                                                \
    typedef VECTOR_OF(T) rawv_##T;                                                                 \
    DEFINE_LOOSE(T)                                                                                \
    HELPER T read_one_##T(const global T *from) {                                                  \
        return *from;                                                                              \
    }                                                                                              \
    HELPER void write_one_##T(rawv_##T value, global T *to) {                                      \
        *to = FIRST_LANE(value);                                                                   \
    }                                                                                              \
    HELPER rawv_##T read_packed_##T(const global T *from) {                                        \
        return *(const global rawv_##T *)from;                                                     \
    }                                                                                              \
    HELPER void write_packed_##T(rawv_##T value, global T *to) {                                   \
        *(global rawv_##T *)to = value;                                                            \
    }                                                                                              \
    HELPER rawv_##T read_anywhere_##T(const global T *from) {                                      \
        return READ_ANYWHERE(T, from);                                                             \
    }                                                                                              \
    HELPER void write_anywhere_##T(rawv_##T value, global T *to) {                                 \
        WRITE_ANYWHERE(T, value, to);                                                              \
    }                                                                                              \
    DEFINE_PARTS(T)                                                                                \
    DEFINE_VECTORS(T)

DEFINE_STORAGE(float)
#ifdef HAS_char
DEFINE_STORAGE(char)
#endif
#ifdef HAS_uchar
DEFINE_STORAGE(uchar)
#endif
#ifdef HAS_short
DEFINE_STORAGE(short)
#endif
#ifdef HAS_int
DEFINE_STORAGE(int)
#endif
#ifdef HAS_long
DEFINE_STORAGE(long)
#endif

#ifdef HAS_half
typedef ushort element_half;
typedef float raw_half;
typedef floatv rawv_half;

#if VEC == 1
#define READ_HALVES(aligned) vload_half
#define WRITE_HALVES(aligned) vstore_half_rte
#else
#define READ_HALVES(aligned) JOIN(aligned##_half, VEC)
#define WRITE_HALVES(aligned) JOIN(JOIN(aligned##_half, VEC), _rte)
#endif

HELPER float read_one_half(const global ushort *from) {
    return vload_half(0, (const global half *)from);
}

HELPER void write_one_half(floatv value, global ushort *to) {
    vstore_half_rte(FIRST_LANE(value), 0, (global half *)to);
}

HELPER floatv read_packed_half(const global ushort *from) {
    return READ_HALVES(vloada)(0, (const global half *)from);
}

HELPER void write_packed_half(floatv value, global ushort *to) {
    WRITE_HALVES(vstorea)(value, 0, (global half *)to);
}

HELPER floatv widen_halves(VECTOR_OF(ushort) bits) {
    return READ_HALVES(vloada)(0, (const half *)&bits);
}

HELPER VECTOR_OF(ushort) narrow_to_halves(floatv value) {
    VECTOR_OF(ushort) bits;
    WRITE_HALVES(vstorea)(value, 0, (half *)&bits);
    return bits;
}

// PoCL's vload_half8 and vstore_half8 crash unless the address is aligned to 16 bytes.
typedef VECTOR_OF(ushort) rawv_ushort;
DEFINE_LOOSE(ushort)

HELPER floatv read_anywhere_half(const global ushort *from) {
#if VEC >= 8
    return widen_halves(READ_ANYWHERE(ushort, from));
#else
    return READ_HALVES(vload)(0, (const global half *)from);
#endif
}

HELPER void write_anywhere_half(floatv value, global ushort *to) {
#if VEC >= 8
    WRITE_ANYWHERE(ushort, narrow_to_halves(value), to);
#else
    WRITE_HALVES(vstore)(value, 0, (global half *)to);
#endif
}

#if VEC > 1 && !WHOLE
DEFINE_PARTS(ushort)

HELPER floatv PART(read_part, half)(const global ushort *from, int count) {
    return widen_halves(PART(read_part, ushort)(from, count));
}

HELPER void PART(write_part, half)(floatv value, global ushort *to, int count) {
    PART(write_part, ushort)(narrow_to_halves(value), to, count);
}
#endif
DEFINE_VECTORS(half)
#endif

#endif
