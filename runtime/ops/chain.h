// Several elementwise operators as one, with no tensor between them: the host's side of
// kernels/chain.cl. Only fusion makes it.
#ifndef CT_OPS_CHAIN_H
#define CT_OPS_CHAIN_H

#include "ops/rescale.h"

// The inputs and axes are what 256 bytes of arguments can describe.
enum { CT_CHAIN_INPUTS = 5, CT_CHAIN_AXES = 4, CT_CHAIN_LINKS = 12 };
// The places of a chain's values: its inputs, then this for a constant, then its links.
enum { CT_CHAIN_CONSTANT = CT_CHAIN_INPUTS, CT_CHAIN_FULL = -1 };

typedef struct ct_link_numbers {
    ct_byte_arithmetic bytes;
    float parameters[2]; // Of an activation.
    float mapping[2];    // To the result's elements.
    int32_t elements[3]; // Of the operands that are constants, and the numbers they stand for.
    float reals[3];
    float scale, unused[3];
} ct_link_numbers;

typedef struct ct_link {
    const char *kind;
    const char *function; // NULL for rounding to `dtype`.
    cleat_dtype dtype;
    int places[3];
    ct_link_numbers numbers;
} ct_link;

typedef struct ct_chain {
    ct_link links[CT_CHAIN_LINKS];
    int link_count;
    int result; // A place.
    bool curved;
} ct_chain;

typedef struct ct_chain_value {
    int place;
    ct_type type;
    double element; // Of a constant.
} ct_chain_value;

// Whether a chain can keep a value of this type between its operators.
bool ct_chain_holds(ct_type type);

// Adds a unary, binary, select or activation operation that is not exact. Any other counts as a
// copy. The last is rounded to `result` by being stored. Gives its place, or CT_CHAIN_FULL.
int ct_chain_append(ct_chain *chain, const ct_operation *operation, const ct_chain_value *operands,
                    ct_type result, bool last);

extern const ct_operator ct_chain_op;

#endif
