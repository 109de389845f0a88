// The types of a test's operands, and random data of each.
#ifndef TESTS_SUPPORT_TYPING_H
#define TESTS_SUPPORT_TYPING_H

#include "reference/reference.h"
#include "support/random.h"

// A type whose scale and zero point are drawn to suit the data.
typedef enum type_choice {
    AS_USUAL, // An operand of float32, or a result that is not converted.
    F32,
    F16,
    BOOL8,
    // Plain integers.
    U8,
    I8,
    I16,
    I32,
    I64,
    // Quantised. All but QI32 have a zero point other than 0.
    QU8,
    QI8,
    QI16,
    QI32,
    // Constants with a scale for each channel. Only the first has a zero point.
    CHANNELS_U8,
    CHANNELS_I8,
    BIAS_I32,   // Its scales are the products of those of the network's first two operands.
    LIKE_FIRST, // The very type of the network's first operand.
} type_choice;

typedef enum operand_role {
    ROLE_FIRST,
    ROLE_SECOND, // Weights, the right-hand operand, indices, or a concatenation's later parts.
    ROLE_BIAS,
    ROLE_COUNT
} operand_role;

// What turns a generator's float32 cases into those of other types.
typedef struct case_typing {
    type_choice operands[ROLE_COUNT];
    type_choice result;
    bool exact_scales; // Powers of two, with which fp32 holds each real number and meets ties.
    cleat_precision precision;
} case_typing;

bool choice_has_channels(type_choice choice);

// A type for a tensor like `values`, whose range leaves out a little of theirs.
reference_type draw_type(ct_arena *arena, random_stream *random, type_choice choice,
                         const reference_tensor *values, int channel_axis, bool exact_scales);

// The type that TFLite gives the bias of a product of these two.
reference_type bias_type(ct_arena *arena, const reference_tensor *input,
                         const reference_tensor *weights);

// From the ends of the type's range to small numbers, and neighbours that fp32 cannot tell apart.
int64_t draw_integer(random_stream *random, cleat_dtype dtype);

#endif
