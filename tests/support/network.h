// A network is a cleat_graph built side by side with its reference results, on random data. An
// operator's test case is a network of one node. Any failure here fails the running test.
#ifndef TESTS_SUPPORT_NETWORK_H
#define TESTS_SUPPORT_NETWORK_H

#include "support/typing.h"

#include <cleat/graph.h>

enum { MAX_OPERANDS = 12 };

// Operands in the order of the operator's arguments. The rest, at least one, are CLEAT_NO_VALUE.
typedef struct operand_list {
    cleat_value at[MAX_OPERANDS];
} operand_list;
#define OPERANDS(...) ((operand_list){{__VA_ARGS__}})
// How many come before the first CLEAT_NO_VALUE.
int count_operands(const operand_list *operands);

// One operator three ways. `desc` is its cleat_*_desc, and `count` is for those that take a list.
typedef cleat_status node_maker(cleat_graph *graph, const void *desc, const cleat_value *operands,
                                int count, cleat_value *output);
typedef cleat_status primitive_maker(cleat_context *context, const void *desc,
                                     const cleat_tensor_desc *const *operands, int count,
                                     cleat_plan **plan);
typedef struct test_operator {
    const char *name;
    reference_operator *reference;
    node_maker *add_node;
    primitive_maker *create_primitive; // NULL for an operator that only graphs have.
} test_operator;

// How a tensor lies in its buffer. The gaps and offsets are drawn at random.
typedef enum tensor_layout {
    LAYOUT_DENSE,
    LAYOUT_ALIGNED,   // Rows lie apart, and each starts at a multiple of 4 elements.
    LAYOUT_UNALIGNED, // The offset or the row stride is no multiple of 4.
} tensor_layout;

typedef enum operand_kind {
    OPERAND_INPUT,
    OPERAND_CONSTANT,
    OPERAND_LAYOUT_ONLY, // Of a primitive: it describes the output, and no run is given it.
} operand_kind;

typedef struct operand_spec {
    cleat_shape shape;
    operand_kind kind;
    tensor_layout layout;
    const float *values; // Default: random ones.
    float scale;         // Of the random values. Default: 1, for a variance of 1.
    bool positive;       // The random values lie between 0.5 and 2.3 times the scale.
    bool coarse;         // They are rounded to halves, so that many are equal and some are 0.

    operand_role role;       // Picks the type from the network's typing.
    type_choice type;        // Overrides that.
    int channel_axis;        // For a type with a scale for each channel.
    const int64_t *integers; // The values of plain integers. Default: `values`, or random ones.
    bool nonzero;            // Of random plain integers. Positive ones are also small.
} operand_spec;

typedef struct network_value {
    cleat_value id;
    cleat_tensor_desc desc;
    reference_tensor expected;
} network_value;

typedef CT_LIST(network_value) network_values;

typedef struct network_step {
    const test_operator *op;
    const void *desc;
    operand_list operands;
    cleat_value output;
} network_step;

typedef struct network_options {
    bool tiny; // Asks a generator for shapes that a simulator gets through quickly.
    case_typing typing;
    bool half_products; // The device can multiply in float16.
} network_options;

typedef struct network {
    ct_arena arena;
    random_stream random;
    cleat_graph *graph;
    network_values values, inputs, outputs;
    CT_LIST(network_step) nodes;

    network_options options;
    bool constant_result; // An output may be the same everywhere, as the product with K = 0 is.
    // The network is the primitive of its last node, and its graph is not compiled.
    bool primitive;
    cleat_value overwritten; // The input whose tensor is also the primitive's output.

    bool has_quantised_product;
    const test_operator *last_operator;
    const void *last_desc;
    operand_list last_operands;
    char story[3000]; // What a failure prints: the seed, and the start of the network.
} network;

// `name` and `index` choose its random numbers.
network *network_create(const char *name, int index);
void network_destroy(network *net);

typedef void network_generator(network *net, int index);
// Runs `generate` on fresh random numbers until a constant would fail to match every output.
network *network_draw(const char *name, network_generator *generate, int index,
                      network_options options);

// Adds to the story.
CT_PRINTF(2) void network_note(network *net, const char *format, ...);
// A copy that lasts as long as the network, for a descriptor to point to.
const void *network_keep(network *net, const void *data, size_t size);
// The pointer lasts until the next value is added.
const network_value *network_find(const network *net, cleat_value id);
cleat_shape network_shape(const network *net, cleat_value id);

cleat_value network_operand(network *net, operand_spec spec);
cleat_value network_input(network *net, cleat_shape shape);
cleat_value network_constant(network *net, cleat_shape shape);
// A constant or an input, in any layout, scaled so that a sum of `terms` products has variance 1.
cleat_value network_weights(network *net, cleat_shape shape, int terms, operand_kind kind);
operand_spec weights_spec(network *net, cleat_shape shape, int terms, operand_kind kind);
tensor_layout network_any_layout(network *net);

// Also checks the result's shape and type.
cleat_value network_node(network *net, const test_operator *op, const void *desc,
                         operand_list operands);

// A description for converting the value to a type that suits it.
cleat_convert_desc network_conversion(network *net, cleat_value value, type_choice choice);

void network_output(network *net, cleat_value value, tensor_layout layout);
// An output that has the row stride and offset of the operand `model`.
void network_output_like(network *net, cleat_value value, cleat_value model);

cleat_status network_compile(const network *net, cleat_context *context, cleat_plan **plan);

#endif
