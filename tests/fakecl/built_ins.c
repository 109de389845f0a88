// Built-in functions that a device claims by its extensions, and the real compiler may lack. They
// are macros, so that a program that uses none is the same to the real driver's cache.
#include "internal.h"

#include <string.h>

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

// A compiler whose halves are all zero. They are renamed and taken as shorts, so the real one needs
// no cl_khr_fp16.
// clang-format off
#define ZERO_LOAD(name, n) "#define " name "(at, from) ((float" n ")0)\n"
#define ZERO_STORE(name, n) "#define " name "(value, at, to) FAKECL_STORE" n "((short" n ")0, at, to)\n"
#define WIDENING(n) \
    "#undef convert_float" n "\n#define convert_float" n "(v) __builtin_convertvector(v, float" n ")\n"
#define ZERO_HALVES(n) \
    "typedef short" n " hAlf" n ";\n#define convert_hAlf" n "(value) ((short" n ")0)\n" \
    ZERO_LOAD("vload_hAlf" n, n) ZERO_LOAD("vloada_hAlf" n, n) \
    ZERO_STORE("vstore_hAlf" n, n) ZERO_STORE("vstorea_hAlf" n, n) \
    ZERO_STORE("vstore_hAlf" n "_rte", n) ZERO_STORE("vstorea_hAlf" n "_rte", n)
static const char *const zero_halves[] = {
    "#define __builtin_convertvector(value, type) "
    "(sizeof((value).s0) == 2 ? (type)0 : __builtin_convertvector(value, type))\n"
    WIDENING("2") WIDENING("4") WIDENING("8") WIDENING("16")
    "#define FAKECL_STORE(value, at, to) ((to)[at] = (value))\n"
    "#define FAKECL_STORE2 vstore2\n#define FAKECL_STORE4 vstore4\n"
    "#define FAKECL_STORE8 vstore8\n#define FAKECL_STORE16 vstore16\n",
    ZERO_HALVES(""), ZERO_HALVES("2"), ZERO_HALVES("4"), ZERO_HALVES("8"), ZERO_HALVES("16"),
};
// clang-format on

// Kernels keep their names.
static void rename_halves(char *code) {
    static const char suffix[] = "_kernel";
    for (char *at = code; (at = strstr(at, "half")); at++) {
        const char *end = at + strspn(at, "abcdefghijklmnopqrstuvwxyz_");
        if (end - at < (ptrdiff_t)sizeof suffix ||
            strncmp(end - strlen(suffix), suffix, strlen(suffix)) != 0)
            at[1] = 'A';
    }
}

real_input real_input_of(const note *program) {
    bool zeros = is_singled_out("FAKECL_ZERO_HALVES", program);
    text source;
    open_text(&source);
    for (size_t i = 0; i < COUNT(built_ins); i++)
        if (claims_extension(program->device, built_ins[i].extension))
            fputs(built_ins[i].text, source.file);
    for (size_t i = 0; zeros && i < COUNT(zero_halves); i++)
        fputs(zero_halves[i], source.file);
    fputs(program->source, source.file);
    real_input input = {close_text(&source), format_text("%s", program->options)};
    if (zeros) {
        rename_halves(input.source);
        rename_halves(input.options);
    }
    return input;
}
