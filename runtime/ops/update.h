// What an optimiser does to a weight.
#ifndef CT_OPS_UPDATE_H
#define CT_OPS_UPDATE_H

#include "ops/operator.h"

#include <cleat/train.h>

// It is the operation's own parameters too. kernels/update.cl says what they mean.
typedef struct ct_update_desc {
    size_t struct_size;
    const char *name;
    cleat_optimiser optimiser;
    cleat_clipping clipping;
    bool refined;
    float l1, l2, decay, clip;
    float rates[4];
} ct_update_desc;

// The operands of an update. All but the first two may be left out.
enum {
    CT_UPDATE_WEIGHT,
    CT_UPDATE_GRADIENT,
    CT_UPDATE_SLOTS, // The momentum, the velocity and one more.
    CT_UPDATE_SQUARES = CT_UPDATE_SLOTS + 3,
    CT_UPDATE_OPERANDS
};

// It changes the weight and the slots in place, and never writes its result. So it joins a graph
// only once that is rewritten, and must stand after every other reader of the weight.
extern const ct_operator ct_update_op;

// Sets the learning rate, and the same with Adam's correction, in all of the schedule's updates. In
// a rehearsal they change nothing.
cleat_status ct_set_pace(cleat_context *context, const ct_schedule *schedule, float rate,
                         float corrected_rate, bool rehearsal);

// It reads the descriptor's l1 and l2, and gives a list whose sum is the weight's penalty or, with
// a gradient as second input, the squared norm of that gradient plus the penalty's.
extern const ct_operator ct_weight_sums_op;

#endif
