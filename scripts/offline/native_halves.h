// libclc loads halves one at a time and rounds to them in software. These stand in for the vendors'
// built-ins, which move an aligned vector at once and convert with one instruction.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define BUILT_IN __attribute__((overloadable, always_inline))

// It has no conversions of halves at all.
#define convert_float4(value) __builtin_convertvector(value, float4)
#define convert_float8(value) __builtin_convertvector(value, float8)
#define convert_half4(value) __builtin_convertvector(value, half4)
#define convert_half8(value) __builtin_convertvector(value, half8)

#define DEFINE_VECTOR(space, N)                                                                    \
    BUILT_IN float##N native_vloada_half##N(size_t at, const space half *from) {                   \
        return __builtin_convertvector(((const space half##N *)from)[at], float##N);               \
    }                                                                                              \
    BUILT_IN float##N native_vload_half##N(size_t at, const space half *from) {                    \
        return __builtin_convertvector(as_half##N(vload##N(at, (const space ushort *)from)),       \
                                       float##N);                                                  \
    }                                                                                              \
    BUILT_IN void native_vstorea_half##N##_rte(float##N value, size_t at, space half *to) {        \
        ((space half##N *)to)[at] = __builtin_convertvector(value, half##N);                       \
    }                                                                                              \
    BUILT_IN void native_vstore_half##N##_rte(float##N value, size_t at, space half *to) {         \
        vstore##N(as_ushort##N(__builtin_convertvector(value, half##N)), at, (space ushort *)to);  \
    }
#define DEFINE_SPACE(space)                                                                        \
    BUILT_IN float native_vload_half(size_t at, const space half *from) {                          \
        return from[at];                                                                           \
    }                                                                                              \
    BUILT_IN void native_vstore_half_rte(float value, size_t at, space half *to) {                 \
        to[at] = value;                                                                            \
    }                                                                                              \
    DEFINE_VECTOR(space, 2) DEFINE_VECTOR(space, 4) DEFINE_VECTOR(space, 8) DEFINE_VECTOR(space, 16)

DEFINE_SPACE(global)
DEFINE_SPACE(local)
DEFINE_SPACE(private)
