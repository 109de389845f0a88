// The table of operators under test.
#ifndef TESTS_OPS_OPERATORS_H
#define TESTS_OPS_OPERATORS_H

#include "support/network.h"

// A row gives the tests sweep/NAME and small/NAME, and needs reference_NAME and generate_NAME. Its
// columns are:
//   NAME      as in cleat_NAME_create and cleat_graph_NAME
//   operands  which of the argument lists in operators.c those two functions take
//   cases     how many cases make one round of the sweep
//   small     how many of the first cases reach every variant, at tiny sizes
//   variants  all that it has, over all families
#define PUBLIC_OPERATORS(ROW)                                                                      \
    ROW(activation, ONE, 56, 3, "vector", "generic")                                               \
    ROW(softmax, ONE, 36, 4, "rows", "vector", "generic")                                          \
    ROW(binary, TWO, 72, 6, "vector", "generic")                                                   \
    ROW(unary, ONE, 26, 2, "vector", "generic")                                                    \
    ROW(reduce, ONE, 45, 4, "split", "shared", "vector", "generic")                                \
    ROW(transpose, ONE, 30, 3, "vector", "generic")                                                \
    ROW(slice, ONE, 36, 3, "vector", "generic")                                                    \
    ROW(broadcast, ONE, 24, 3, "vector", "generic")                                                \
    ROW(gemm, FOUR, 64, 5, "matvec", "outer_local", "outer_register", "local_tile",                \
        "register_tile", "generic")                                                                \
    ROW(conv2d, THREE, 70, 7, "depthwise", "matvec", "first_layer", "local_tile", "register_tile", \
        "generic")                                                                                 \
    ROW(transposed_conv2d, THREE, 17, 3, "depthwise", "columns", "generic")                        \
    ROW(pool2d, ONE, 48, 4, "global", "vector", "generic")                                         \
    ROW(pad, ONE, 30, 3, "vector", "generic")                                                      \
    ROW(concat, LIST, 30, 3, "vector", "generic")                                                  \
    ROW(reshape, ONE, 24, 3, "vector", "generic")                                                  \
    ROW(resize, ONE, 36, 4, "vector", "generic")                                                   \
    ROW(convert, ONE, 3, 3, "vector", "generic")                                                   \
    ROW(select, THREE, 12, 2, "vector", "generic")                                                 \
    ROW(gather, TWO, 48, 6, "vector", "generic")                                                   \
    ROW(arg_reduce, ONE, 30, 4, "shared", "vector", "generic")                                     \
    ROW(batch_norm, FIVE, 10, 3, "shared", "vector", "generic")                                    \
    ROW(layer_norm, THREE, 10, 3, "shared", "vector", "generic")                                   \
    ROW(dropout, TWO, 16, 3, "vector", "generic")                                                  \
    ROW(cumsum, ONE, 30, 4, "shared", "vector", "generic")

// With those that only the model readers use.
#define TEST_OPERATORS(ROW)                                                                        \
    PUBLIC_OPERATORS(ROW)                                                                          \
    ROW(filter_gradient, TWO, 31, 5, "depthwise", "outer_local", "outer_register", "generic")      \
    ROW(dynamic_range, ONE, 24, 4, "shared", "vector", "generic")

#define DECLARE_OPERATOR(name, ...)                                                                \
    extern const test_operator name##_operator;                                                    \
    network_generator generate_##name;
TEST_OPERATORS(DECLARE_OPERATOR)

// These take the cleat_binary_op or the cleat_unary_op as their index.
network_generator generate_one_binary, generate_one_unary;
network_generator generate_log_softmax;

#endif
