// Built-in functions that a device claims by its extensions, and the real compiler may lack.
#include "internal.h"

#include <string.h>

#define BYTE_DOTS                                                                                  \
    "#define FAKECL_DOT(a, b) ((a).x * (b).x + (a).y * (b).y + (a).z * (b).z + (a).w * (b).w)\n"   \
    "__attribute__((overloadable, always_inline))\n"                                               \
    "int fakecl_dot(char4 a, char4 b, int sum) { return sum + FAKECL_DOT(a, b); }\n"               \
    "__attribute__((overloadable, always_inline))\n"                                               \
    "uint fakecl_dot(uchar4 a, uchar4 b, uint sum) { return sum + FAKECL_DOT(a, b); }\n"

static const struct {
    const char *extension, *text;
} built_ins[] = {
    {"cl_arm_integer_dot_product_accumulate_int8", BYTE_DOTS "#define arm_dot_acc fakecl_dot\n"},
    {"cl_arm_integer_dot_product_int8", BYTE_DOTS "#define arm_dot(a, b) fakecl_dot(a, b, 0)\n"},
    {"cl_khr_integer_dot_product",
     BYTE_DOTS "#define dot_4x8packed_ss_int(a, b) fakecl_dot(as_char4(a), as_char4(b), 0)\n"
               "#define dot_4x8packed_uu_uint(a, b) fakecl_dot(as_uchar4(a), as_uchar4(b), 0)\n"},
};

const char *built_ins_of(cl_device_id device) {
    for (size_t i = 0; i < COUNT(built_ins); i++)
        if (strstr(claimed_extensions(device), built_ins[i].extension))
            return built_ins[i].text;
    return "";
}
