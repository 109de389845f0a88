// The generators' cases on other types than float32.
//
// Each pairing of types is a program of its own for each candidate, so a row runs in one family
// only, and a table's rows cover the families between them. Each further round moves every row on
// to the next family: nine rounds cross them all.
#include "base/numbers.h"
#include "ops/operators.h"
#include "support/check.h"

#include <stdio.h>
#include <string.h>

typedef struct typed_row {
    const char *family, *name;
    network_generator *generate;
    int cases[12], case_count; // Indices for the generator.
    case_typing typing;
    int stride; // How far each round moves the indices on.
    // Its candidates are many and slow to compile, so a test of one round checks only the chosen
    // one.
    bool costly;
} typed_row;

#define CASES(name, ...)                                                                           \
#name, generate_##name, {__VA_ARGS__ }, CT_COUNT(((const int[]){__VA_ARGS__}))
#define TYPES(...) .typing.operands = {__VA_ARGS__}
#define TO(choice) .typing.result = (choice)
#define EXACT_SCALES .typing.exact_scales = true
#define IN_HALF .typing.precision = CLEAT_PRECISION_F16

static const char *family_in_round(const char *first, int round) {
    int family = 0;
    while (strcmp(cleat_family_name(family), first) != 0)
        family++;
    for (; round > 0; round--)
        family = cleat_family_name(family + 1) ? family + 1 : 0;
    return cleat_family_name(family);
}

static bool check_chosen(const network *net, cleat_context *context) {
    cleat_plan *plan = checked_plan_create(net, context);
    bool right = check_plan(net, context, plan);
    cleat_plan_destroy(plan);
    return right;
}

// Its refusal of int64 has a test of its own.
static bool lacks_types(const cleat_context *context, const case_typing *typing) {
    const cleat_device_info *device = cleat_context_device(context);
    bool has_long = !device->embedded_profile || strstr(device->extensions, "cles_khr_int64");
    return !has_long && (typing->operands[ROLE_FIRST] == I64 ||
                         typing->operands[ROLE_SECOND] == I64 || typing->result == I64);
}

static void check_row(const typed_row *row, int number, int round, bool tiny) {
    cleat_context *context =
        watched_context_create(CLEAT_CONTEXT(.family = family_in_round(row->family, round),
                                             .precision = row->typing.precision));
    network_options options = {tiny, row->typing, multiplies_in_half(context)};
    name_set variants = {0};
    bool right = true;
    for (int i = 0; right && i < row->case_count && !lacks_types(context, &row->typing); i++) {
        char name[100];
        snprintf(name, sizeof name, "%s in row %d, round %d, draw %d", row->name, number, round, i);
        network *net =
            network_draw(name, row->generate, row->cases[i] + round * row->stride, options);
        right = row->costly && random_rounds() == 1
                    ? check_chosen(net, context)
                    : check_every_candidate(net, context, &variants);
        network_destroy(net);
    }
    ct_arena_free(&variants.arena);
    watched_context_destroy(context);
}

static void check_table(const typed_row *rows, int count, bool tiny) {
    if (!tiny)
        watch_programs_with_clang();
    for (int round = 0; round < random_rounds(); round++)
        for (int i = 0; i < count; i++)
            check_row(&rows[i], i, round, tiny);
}
#define CHECK_TABLE(rows) check_table(rows, CT_COUNT(rows), false)

// Cases 0, 1, 3, 6 and 7 are 3 by 3, pointwise, grouped, a first layer and any window; 16 and 4 are
// depthwise, the second with a multiplier; 5 has one output pixel; 12 ends in hard swish.
Test(typed, quantised_convolutions) {
    static const typed_row rows[] = {
        {"cpu", CASES(conv2d, 0, 6), TYPES(QI8, CHANNELS_I8, BIAS_I32), TO(QI8), .costly = true},
        {"cpu", CASES(conv2d, 16), TYPES(QI8, CHANNELS_I8, BIAS_I32), TO(QI8)},
        {"midgard", CASES(conv2d, 0, 1, 3, 16, 4, 5), TYPES(QU8, QU8, BIAS_I32), TO(QU8)},
        {"adreno", CASES(conv2d, 12), TYPES(QI8, CHANNELS_U8, QI32), TO(QU8)},
        {"nvidia", CASES(conv2d, 7), TYPES(QU8, QU8, BIAS_I32), TO(QU8)},
        {"generic", CASES(conv2d, 0, 3, 4, 6, 7, 13), TYPES(QI8, CHANNELS_I8, BIAS_I32)},
    };
    CHECK_TABLE(rows);
}

// Cases 0, 2 and 6 have several tiles, a batch and any sizes; 4 is a dense layer; 13 a long sum.
Test(typed, quantised_products) {
    static const typed_row rows[] = {
        {"bifrost", CASES(gemm, 4, 20, 2), TYPES(QI8, CHANNELS_I8, BIAS_I32), TO(QI8)},
        {"fermi", CASES(gemm, 0), TYPES(QU8, QI8, BIAS_I32), TO(QI16)},
        {"cpu", CASES(gemm, 4, 29, 0), TYPES(QU8, QU8, BIAS_I32), TO(QU8), .costly = true},
        {"generic", CASES(gemm, 2, 3, 6, 12), TYPES(QI16, QI8, F32)},
    };
    CHECK_TABLE(rows);
}

Test(typed, float_products_with_narrow_operands) {
    static const typed_row rows[] = {
        {"intel", CASES(conv2d, 0, 16), TYPES(F32, CHANNELS_I8, F32)},
        {"cpu", CASES(gemm, 4, 0), TYPES(F32, QI8, F32), .costly = true},
        {"midgard", CASES(gemm, 0, 4), TYPES(F16, F16, F16), TO(F16)},
    };
    CHECK_TABLE(rows);
}

// On a device with cl_khr_fp16, these reach the candidates that multiply in float16.
Test(typed, half_precision) {
    static const typed_row rows[] = {
        {"cpu", CASES(conv2d, 0, 16), TYPES(F16), TO(F16), IN_HALF, .costly = true},
        {"bifrost", CASES(conv2d, 0, 16), TYPES(F16), TO(F16), IN_HALF},
        {"midgard", CASES(gemm, 13, 4), IN_HALF},
        {"amd", CASES(conv2d, 1), IN_HALF},
    };
    CHECK_TABLE(rows);
}

// Three cases make one pair of types, and twelve rounds make every pair.
#define PAIRS(first)                                                                               \
    CASES(convert, 3 * (first), 3 * (first) + 1, 3 * (first) + 2, 3 * (first) + 3,                 \
          3 * (first) + 4, 3 * (first) + 5, 3 * (first) + 6, 3 * (first) + 7, 3 * (first) + 8),    \
        .stride = 36

Test(typed, conversions) {
    static const typed_row rows[] = {
        {"cpu", PAIRS(1)},      {"midgard", PAIRS(4)},  {"generic", PAIRS(7)},
        {"generic", PAIRS(10)}, {"generic", PAIRS(13)},
    };
    CHECK_TABLE(rows);
}

Test(typed, integer_arithmetic_is_exact) {
    static const typed_row rows[] = {
        {"cpu", CASES(one_binary, CLEAT_MULTIPLY, CLEAT_FLOOR_MODULO), TYPES(I32, I32)},
        {"amd", CASES(one_binary, CLEAT_SUBTRACT, CLEAT_FLOOR_DIVIDE), TYPES(I64, I64)},
        {"generic", CASES(one_binary, CLEAT_ADD, CLEAT_DIVIDE, CLEAT_POWER), TYPES(I32, I32)},
        {"generic", CASES(one_binary, CLEAT_MAXIMUM), TYPES(I64, I64)},
        {"generic", CASES(one_binary, CLEAT_SQUARED_DIFFERENCE), TYPES(I8, I8)},
        {"generic", CASES(one_binary, CLEAT_ADD), TYPES(U8, U8), TO(I32)},
        {"generic", CASES(one_binary, CLEAT_ADD), TYPES(I32, F32)},
        {"adreno", CASES(one_unary, CLEAT_ABS), TYPES(I32)},
        {"generic", CASES(one_unary, CLEAT_NEGATE, CLEAT_ROUND, CLEAT_SQRT), TYPES(I64)},
        {"fermi", CASES(reduce, 0), TYPES(I64)},
        {"generic", CASES(reduce, 14, 1, 13), TYPES(I32)},
        {"midgard", CASES(cumsum, 0, 2), TYPES(I32)},
        {"generic", CASES(cumsum, 1), TYPES(I64)},
    };
    CHECK_TABLE(rows);
}

Test(typed, comparisons_and_logic) {
    static const typed_row rows[] = {
        {"cpu", CASES(one_binary, CLEAT_LESS), TYPES(F32, F32)},
        {"bifrost", CASES(one_binary, CLEAT_GREATER_EQUAL), TYPES(I64, I64)},
        {"generic", CASES(one_binary, CLEAT_EQUAL, CLEAT_GREATER), TYPES(I32, I32)},
        {"generic", CASES(one_binary, CLEAT_NOT_EQUAL), TYPES(QU8, QI8), EXACT_SCALES},
        {"generic", CASES(one_binary, CLEAT_LESS_EQUAL), TYPES(F16, F32)},
        {"nvidia", CASES(one_binary, CLEAT_AND), TYPES(BOOL8, BOOL8)},
        {"generic", CASES(one_binary, CLEAT_OR), TYPES(F32, BOOL8)},
        {"generic", CASES(one_unary, CLEAT_NOT), TYPES(BOOL8)},
        {"intel", CASES(select, 0, 1), TYPES(I64, I64)},
        {"generic", CASES(select, 0, 2), TYPES(QU8, QI8), TO(QU8)},
        {"generic", CASES(reduce, 2, 3, 7, 13, 27), TYPES(BOOL8)},
    };
    CHECK_TABLE(rows);
}

Test(typed, arithmetic_on_real_numbers) {
    static const typed_row rows[] = {
        {"cpu", CASES(one_binary, CLEAT_ADD), TYPES(QI8, QI8), TO(QI8)},
        {"generic", CASES(one_binary, CLEAT_MINIMUM), TYPES(QU8, LIKE_FIRST)},
        {"amd", CASES(one_binary, CLEAT_FLOOR_MODULO), TYPES(F32, F32)},
        {"generic", CASES(one_binary, CLEAT_FLOOR_DIVIDE, CLEAT_ATAN2), TYPES(F32, F32)},
        {"generic", CASES(one_binary, CLEAT_PRELU), TYPES(QI8, CHANNELS_I8), TO(QI8)},
        {"generic", CASES(activation, 24), TYPES(QU8), TO(QU8)},
        {"cpu", CASES(log_softmax, 0, 2, 3), TYPES(F32)},
        {"midgard", CASES(log_softmax, 1, 2, 4), TYPES(QI8), TO(QI8)},
        {"nvidia", CASES(softmax, 0, 1), TYPES(QU8), TO(QU8)},
        {"bifrost", CASES(pool2d, 1, 6, 18), TYPES(QU8), TO(QU8)},
        {"adreno", CASES(pool2d, 0, 11), TYPES(QI8)},
        {"intel", CASES(reduce, 1), TYPES(QI8), TO(QI8)},
        {"generic", CASES(reduce, 2, 13), TYPES(QU8)},
        {"fermi", CASES(resize, 0, 2, 4), TYPES(QU8), TO(QU8)},
        {"generic", CASES(cumsum, 0, 3), TYPES(QI8), TO(F16)},
        {"generic", CASES(dynamic_range, 0, 1), TYPES(F16), TO(F16)},
        {"generic", CASES(batch_norm, 0), TYPES(QI8, F16), TO(F16)},
        {"generic", CASES(layer_norm, 0), TYPES(F16, QU8), TO(QI8)},
        {"generic", CASES(dropout, 0), TYPES(QU8), TO(F16)},
    };
    CHECK_TABLE(rows);
}

Test(typed, moving_and_picking) {
    static const typed_row rows[] = {
        {"cpu", CASES(pad, 0, 2, 3), TYPES(QU8)},
        {"generic", CASES(pad, 1, 2), TYPES(I64)},
        {"midgard", CASES(concat, 0, 1, 2), TYPES(QI8, LIKE_FIRST)},
        {"generic", CASES(concat, 0, 1), TYPES(QU8, QU8), TO(QU8)},
        {"nvidia", CASES(slice, 0, 1, 2), TYPES(F16)},
        {"generic", CASES(transpose, 0, 1), TYPES(I64)},
        {"generic", CASES(broadcast, 0, 1), TYPES(BOOL8)},
        {"generic", CASES(resize, 1, 3), TYPES(QI8)},
        {"amd", CASES(gather, 0, 1, 3), TYPES(QI8, I64)},
        {"generic", CASES(gather, 0, 2, 4), TYPES(I64, U8)},
        {"generic", CASES(gather, 0, 1), TYPES(QU8, I16), TO(F32)},
        {"bifrost", CASES(arg_reduce, 0, 2, 6), TYPES(QU8), TO(I64)},
        {"cpu", CASES(arg_reduce, 0, 2), TYPES(I64)},
    };
    CHECK_TABLE(rows);
}

// Narrow elements have the most ways to stray past the end of a buffer.
Test(small, typed) {
    static const typed_row rows[] = {
        {"cpu", CASES(conv2d, 0, 16), TYPES(QI8, CHANNELS_I8, BIAS_I32), TO(QI8), .costly = true},
        {"midgard", CASES(conv2d, 0, 16), TYPES(QU8, QU8, BIAS_I32), TO(QU8)},
        {"nvidia", CASES(conv2d, 3), TYPES(QU8, QU8, BIAS_I32), TO(QU8)},
        {"bifrost", CASES(conv2d, 0), TYPES(F16), TO(F16), IN_HALF},
        {"midgard", CASES(gemm, 4), TYPES(F16, F16, F16), TO(F16)},
        {"nvidia", CASES(softmax, 0), TYPES(QU8), TO(QU8)},
        {"cpu", CASES(pad, 0), TYPES(QU8)},
        {"amd", CASES(gather, 0), TYPES(QI8, I64)},
        {"amd", CASES(one_binary, CLEAT_FLOOR_DIVIDE), TYPES(I64, I64)},
        {"cpu", CASES(one_binary, CLEAT_LESS), TYPES(F32, F32)},
    };
    check_table(rows, CT_COUNT(rows), true);
}
