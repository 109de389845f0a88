// Small operators run on a device, and compared with plain loops on the host.
#ifndef CLI_SELF_TEST_H
#define CLI_SELF_TEST_H

#include "common/tool.h"

typedef struct self_test_result {
    tool_phrase variant; // The one that ran.
    tool_phrase best;    // The one that suits the device best.
    bool right;
    double error; // The largest, as a share of the largest right value. NaN if the output has one.
} self_test_result;

// The names of the tests, from index 0 until NULL.
const char *self_test_name(int index);

// Runs a test with the variant that the context prefers. On failure `problem` says why.
cleat_status self_test_run(cleat_context *context, int index, self_test_result *result,
                           tool_text *problem);

// Takes one step of gradient descent on a linear model, and compares the new weights. It names no
// variant.
cleat_status self_test_train(cleat_context *context, self_test_result *result, tool_text *problem);

#endif
