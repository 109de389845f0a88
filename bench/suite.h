// A suite is one kind of primitive: its shapes, how to plan it, and what it should give.
#ifndef BENCH_SUITE_H
#define BENCH_SUITE_H

#include "check.h"
#include "peer.h"

enum { MAX_OPERANDS = 2, MAX_SHAPE_NUMBERS = 8 };

// A workload in terms of tensors.
typedef struct problem {
    tool_phrase text; // As --shape takes it.
    cleat_shape operands[MAX_OPERANDS];
    int input_count;    // The first operands are supplied with each run,
    int constant_count; // and the rest when the plan is made.
    float spread;       // Operands are uniform from -spread to spread.
    cleat_shape output;
    double terms; // Behind each output element. In a product, each is one multiply-add.
} problem;

typedef struct suite {
    const char *name;
    const workload *workloads;
    bool memory_bound;

    // --shape takes `number_count` positive numbers, and then maybe one of the suite's words.
    const char *shape_syntax;
    int number_count;
    const char *(*word)(int index); // From 0, the default, until NULL. NULL if there are none.
    tool_status (*from_numbers)(const int *numbers, int word, workload *work);

    problem (*describe)(const workload *work);
    cleat_status (*create_plan)(cleat_context *context, const workload *work,
                                const cleat_tensor_desc *operands, cleat_plan **plan);
    reference_function *expect;
    peer_constructor *create_peer; // NULL if CLBlast has no such routine.
} suite;

extern const suite gemm_suite, conv_suite, pool_suite, activation_suite;

// Reads the value of --shape, which also becomes the workload's name.
tool_status suite_parse_shape(const suite *kind, const char *text, workload *work);

// The reverse, for `describe`. `word` may be NULL.
tool_phrase suite_shape_text(const int *numbers, int count, const char *word);

#endif
