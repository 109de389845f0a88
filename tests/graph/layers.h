// Short ways to add common nodes to a network. Weights are random constants.
#ifndef TESTS_GRAPH_LAYERS_H
#define TESTS_GRAPH_LAYERS_H

#include "base/numbers.h"
#include "base/shape.h"
#include "ops/operators.h"
#include "support/check.h"

// With a square window and a bias.
cleat_value add_conv_with(network *net, cleat_conv2d_desc desc, cleat_value input, int window,
                          int channels);
// These two keep the height and the width.
cleat_value add_conv(network *net, cleat_value input, int window, int channels);
cleat_value add_depthwise(network *net, cleat_value input, int multiplier);
// A product with a matrix, plus a bias.
cleat_value add_dense(network *net, cleat_value input, int units);
// Of 2 by 2 pixels, with SAME padding.
cleat_value add_max_pool(network *net, cleat_value input, int stride);
cleat_value add_activation(network *net, cleat_activation activation, cleat_value input);
cleat_value add_softmax(network *net, cleat_value input);
cleat_value add_binary(network *net, cleat_binary_op op, cleat_value a, cleat_value b);
cleat_value add_pad(network *net, cleat_pad_desc desc, cleat_value input);
cleat_value add_concat(network *net, int axis, operand_list inputs);
cleat_value add_reshape(network *net, cleat_value input, cleat_shape shape);
cleat_value add_unary(network *net, cleat_unary_op op, cleat_value input);
cleat_value add_conversion(network *net, cleat_value input, type_choice type);
// `input` and a constant of one float32.
cleat_value add_with_scalar(network *net, cleat_binary_op op, cleat_value input, float scalar);

// Makes `value` the last output, dense, and then is as check_and_destroy.
void check_output(network *net, cleat_value value, const char *layers);
// The same in the generic family alone, for a rewrite that needs no kernel of its own.
void check_rewrite(network *net, cleat_value value, const char *layers);

#endif
