// Built-in functions that a device claims by its extensions, and the real compiler may lack. They
// are macros, so that a program that uses none is the same to the real driver's cache.
#include "internal.h"

#define BYTE_DOT                                                                                   \
    "#define FAKECL_DOT(a, b) ((a).x * (b).x + (a).y * (b).y + (a).z * (b).z + (a).w * (b).w)\n"

static const struct {
    const char *extension, *text;
} built_ins[] = {
    {"cl_arm_integer_dot_product_accumulate_int8",
     BYTE_DOT "#define arm_dot_acc(a, b, sum) ((sum) + FAKECL_DOT(a, b))\n"},
    {"cl_arm_integer_dot_product_int8", BYTE_DOT "#define arm_dot FAKECL_DOT\n"},
    {"cl_khr_integer_dot_product",
     BYTE_DOT "#define dot_4x8packed_ss_int(a, b) FAKECL_DOT(as_char4(a), as_char4(b))\n"
              "#define dot_4x8packed_uu_uint(a, b) FAKECL_DOT(as_uchar4(a), as_uchar4(b))\n"},
};

// clang-format off
// A compiler whose halves are all zero. It takes them as shorts, so the real one needs no
// cl_khr_fp16.
#define ZERO_HALVES(n)                                                                             \
    "#define half" n " short" n "\n"                                                               \
    "#undef convert_half" n "\n#define convert_half" n "(value) ((short" n ")0)\n"                 \
    ZERO_LOAD("vload_half" n, n) ZERO_LOAD("vloada_half" n, n)                                     \
    ZERO_STORE("vstore_half" n, n) ZERO_STORE("vstorea_half" n, n)                                 \
    ZERO_STORE("vstore_half" n "_rte", n) ZERO_STORE("vstorea_half" n "_rte", n)
// clang-format on
#define ZERO_LOAD(name, n) "#undef " name "\n#define " name "(at, from) ((float" n ")0)\n"
#define ZERO_STORE(name, n)                                                                        \
    "#undef " name "\n#define " name "(value, at, to) FAKECL_STORE" n "((short" n ")0, at, to)\n"

static const char *const zero_halves[] = {
    "#undef mad\n#define mad(a, b, c) ((c) - (c))\n"
    "#define FAKECL_STORE(value, at, to) ((to)[at] = (value))\n"
    "#define FAKECL_STORE2 vstore2\n#define FAKECL_STORE4 vstore4\n"
    "#define FAKECL_STORE8 vstore8\n#define FAKECL_STORE16 vstore16\n",
    ZERO_HALVES(""),
    ZERO_HALVES("2"),
    ZERO_HALVES("4"),
    ZERO_HALVES("8"),
    ZERO_HALVES("16"),
};

void write_built_ins(FILE *source, const note *program) {
    for (size_t i = 0; i < COUNT(built_ins); i++)
        if (claims_extension(program->device, built_ins[i].extension))
            fputs(built_ins[i].text, source);
    if (is_singled_out("FAKECL_ZERO_HALVES", program))
        for (size_t i = 0; i < COUNT(zero_halves); i++)
            fputs(zero_halves[i], source);
}
