// Values and the nodes that compute them.
#ifndef CT_GRAPH_GRAPH_H
#define CT_GRAPH_GRAPH_H

#include "ops/operator.h"

#include <cleat/graph.h>

enum { CT_MAX_NODES = 1 << 16 };

typedef enum ct_value_kind { CT_COMPUTED, CT_GIVEN, CT_FIXED } ct_value_kind;

// Each value is written once: by a node, by the caller before a run, or when it is added.
typedef struct ct_value {
    ct_value_kind kind;
    cleat_tensor_desc desc;
    bool narrowed; // A float32 result that the precision f16 has made float16.
} ct_value;

typedef struct ct_node {
    ct_operation operation;
    const char *name;
    const char *label; // The operator's name, and those of all that was fused into it.
    cleat_value *inputs;
    int input_count;
    cleat_value output; // CLEAT_NO_VALUE once a pass has removed the node.
} ct_node;

// An input or output of the plan.
typedef struct ct_port {
    cleat_value value;
    cleat_tensor_desc desc;
} ct_port;

typedef struct ct_state {
    cleat_value value, next;
    const void *first;                      // NULL for zeros.
    const struct cleat_weight_desc *weight; // NULL unless it is a weight.
    struct ct_variable *variable;           // A keeper's, or NULL for the plan to make its own.
} ct_state;

// Nodes stand after the nodes that they read from. Value 0 is CLEAT_NO_VALUE's, and is never used.
struct cleat_graph {
    ct_arena arena;
    CT_LIST(ct_value) values;
    CT_LIST(ct_node) nodes;
    CT_LIST(ct_port) inputs, outputs;
    CT_LIST(ct_state) states; // Compiling adds an input and an output for each, after the others.
    bool lacks_weights;       // Its constants have no data, so only its memory can be planned.
    bool keeps_loss;          // In a state, which a trainer reads: so it needs no output.
    struct ct_keeper *keeper; // For its plan. Copies of the graph have none.
};

// Checks an operator against its inputs and adds it. `desc` is its public descriptor.
cleat_status ct_graph_add(cleat_graph *graph, const ct_operator *op, const void *desc,
                          const cleat_value *inputs, int input_count, cleat_value *output);

// Adds a dense value. Gives CLEAT_NO_VALUE when memory runs out.
cleat_value ct_graph_add_value(cleat_graph *graph, ct_value_kind kind, const char *name,
                               ct_type type, const cleat_shape *shape, const void *data);

// A copy for passes to change. It shares the original's names and constants.
cleat_status ct_graph_copy(const cleat_graph *graph, cleat_graph **copy);

static inline const cleat_shape *ct_shape_of(const cleat_graph *graph, cleat_value value) {
    return &graph->values.items[value].desc.shape;
}

static inline ct_type ct_type_of_value(const cleat_graph *graph, cleat_value value) {
    return ct_type_of(&graph->values.items[value].desc);
}

// For a graph that is being compiled: counts through the caller's inputs, the caller's outputs, the
// states' inputs and the states' outputs.
static inline const ct_port *ct_port_at(const cleat_graph *graph, int index) {
    int states = graph->states.count;
    int inputs = graph->inputs.count - states, outputs = graph->outputs.count - states;
    if (index < inputs + outputs)
        return index < inputs ? &graph->inputs.items[index] : &graph->outputs.items[index - inputs];
    return index < inputs + outputs + states ? &graph->inputs.items[index - outputs]
                                             : &graph->outputs.items[index - inputs - states];
}

static inline bool ct_is_updated(const ct_state *state) {
    return state->next != state->value;
}

static inline bool ct_is_fixed(const cleat_graph *graph, cleat_value value) {
    return graph->values.items[value].kind == CT_FIXED;
}

#endif
