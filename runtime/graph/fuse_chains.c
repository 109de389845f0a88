// Elementwise nodes whose results only each other read become one chain. It grows backwards from
// its last node, and takes that one's place.
#include "base/numbers.h"
#include "graph/fusion.h"
#include "graph/passes.h"
#include "ops/activation.h"
#include "ops/activation_gradient.h"
#include "ops/chain.h"
#include "ops/elementwise.h"
#include "ops/movement.h"

enum { MOST_MEMBERS = 2 * CT_CHAIN_LINKS };
// Up to this many elements, computing a broadcast operand again for each costs less than a launch.
enum { SMALL_RESULT = 1 << 12 };

typedef struct group {
    ct_node *members[MOST_MEMBERS]; // From the last in the graph's order.
    int member_count;
    ct_chain chain;
    cleat_value inputs[CT_CHAIN_INPUTS];
    int input_count;
} group;

// Broadcasting counts axes from the right, so it does not see leading ones.
static bool differ_in_leading_ones(const cleat_shape *a, const cleat_shape *b) {
    for (int back = 1; back <= CT_MIN(a->rank, b->rank); back++)
        if (a->dims[a->rank - back] != b->dims[b->rank - back])
            return false;
    return ct_elements(a) == ct_elements(b);
}

// Plain integers are left out, and with them the divisions that may fault.
static bool is_elementwise(const cleat_graph *graph, const ct_node *node) {
    const ct_operator *op = node->operation.op;
    if (node->operation.exact)
        return false;
    if (op == &ct_reshape_op)
        return differ_in_leading_ones(ct_shape_of(graph, node->inputs[0]),
                                      ct_shape_of(graph, node->output));
    return ct_elementwise_function(&node->operation) || op == &ct_activation_op ||
           op == &ct_select_op || op == &ct_convert_op || op == &ct_broadcast_op ||
           op == &ct_activation_gradient_op;
}

// What the precision f16 would have stored as a half need not be rounded.
static ct_type type_in_chain(const cleat_graph *graph, cleat_value value) {
    return graph->values.items[value].narrowed ? CT_PLAIN(CLEAT_FLOAT32)
                                               : ct_type_of_value(graph, value);
}

// `places` holds those of the members' results.
static ct_chain_value find_operand(const cleat_graph *graph, group *g, const int *places,
                                   cleat_value value) {
    const cleat_tensor_desc *desc = &graph->values.items[value].desc;
    ct_chain_value operand = {.type = type_in_chain(graph, value)};
    for (int i = 0; i < g->member_count; i++)
        if (g->members[i]->output == value)
            return (ct_chain_value){.place = places[i], .type = operand.type};
    if (ct_is_fixed(graph, value) && ct_elements(&desc->shape) == 1)
        return (ct_chain_value){CT_CHAIN_CONSTANT, operand.type,
                                desc->data ? ct_element_at(desc->dtype, desc->data, 0) : 0};
    while (operand.place < g->input_count && g->inputs[operand.place] != value)
        operand.place++;
    if (operand.place == CT_CHAIN_INPUTS)
        return (ct_chain_value){.place = CT_CHAIN_FULL};
    g->inputs[operand.place] = value;
    g->input_count = CT_MAX(g->input_count, operand.place + 1);
    return operand;
}

// Writes the members' chain and its inputs. False if they do not fit one.
static bool build(const cleat_graph *graph, group *g) {
    int places[MOST_MEMBERS] = {0};
    g->chain.link_count = g->input_count = 0;
    g->chain.curved = false;
    for (int i = g->member_count - 1; i >= 0; i--) {
        const ct_node *node = g->members[i];
        ct_chain_value operands[3] = {{0}};
        for (int j = 0; j < node->input_count; j++) {
            operands[j] = find_operand(graph, g, places, node->inputs[j]);
            if (operands[j].place == CT_CHAIN_FULL)
                return false;
        }
        g->chain.result = places[i] = ct_chain_append(&g->chain, &node->operation, operands,
                                                      type_in_chain(graph, node->output), i == 0);
        if (places[i] == CT_CHAIN_FULL)
            return false;
    }
    return true;
}

// The last node before `limit` whose result a member reads.
static ct_node *next_candidate(const ct_fusion *f, const group *g, const ct_node *limit) {
    ct_node *next = NULL;
    for (int i = 0; i < g->member_count; i++)
        for (int j = 0; j < g->members[i]->input_count; j++) {
            ct_node *node = ct_producer(f, g->members[i]->inputs[j]);
            if (node && node < limit && (!next || node > next))
                next = node;
        }
    return next;
}

static bool may_join(const ct_fusion *f, const group *g, const ct_node *node) {
    int readers = 0, elements = ct_elements(ct_shape_of(f->graph, g->members[0]->output));
    for (int i = 0; i < g->member_count; i++)
        for (int j = 0; j < g->members[i]->input_count; j++)
            readers += g->members[i]->inputs[j] == node->output;
    bool repeated = ct_elements(ct_shape_of(f->graph, node->output)) < elements;
    return readers == f->readers[node->output] && is_elementwise(f->graph, node) &&
           ct_chain_holds(type_in_chain(f->graph, node->output)) &&
           (!repeated || elements <= SMALL_RESULT);
}

static void grow(const ct_fusion *f, group *g) {
    for (ct_node *node = next_candidate(f, g, g->members[0]);
         node && g->member_count < MOST_MEMBERS; node = next_candidate(f, g, node)) {
        if (!may_join(f, g, node))
            continue;
        g->members[g->member_count++] = node;
        if (!build(f->graph, g))
            g->member_count--;
    }
}

static int count_launches(const cleat_graph *graph, const group *g) {
    int launches = 0;
    for (int i = 0; i < g->member_count; i++) {
        const ct_node *node = g->members[i];
        launches += !ct_can_alias(&node->operation, ct_type_of_value(graph, node->inputs[0]),
                                  ct_type_of_value(graph, node->output));
    }
    return launches;
}

// A constant for each of a few channels, as of a picture's three, would cut the whole chain's
// vectors short. Repeated along a line of the result, it does not.
static cleat_value lengthen(ct_fusion *f, cleat_value input, cleat_shape result) {
    enum { SHORT_ROW = 16, LONGEST_LINE = 1 << 12 };
    const cleat_shape *shape = ct_shape_of(f->graph, input);
    int row = ct_row_length(shape), line = result.rank > 1 ? result.dims[result.rank - 2] : 1;
    bool helps = ct_is_fixed(f->graph, input) && ct_row_count(shape) == 1 && row < SHORT_ROW &&
                 line > 1 && line <= LONGEST_LINE;
    return helps ? ct_repeat_constant(f, input, &CLEAT_SHAPE(line, row)) : input;
}

static void replace(ct_fusion *f, const group *g) {
    ct_arena *arena = &f->graph->arena;
    ct_node *last = g->members[0], joined = *last;
    joined.operation = (ct_operation){.op = &ct_chain_op, .activation = ct_no_activation()};
    joined.operation.as.chain = ct_duplicate(arena, &g->chain, 1, sizeof g->chain);
    joined.inputs = CT_NEW(arena, cleat_value, g->input_count);
    joined.input_count = g->input_count;
    f->out_of_memory |= !joined.operation.as.chain || !joined.inputs;
    for (int i = 0; joined.inputs && i < g->input_count; i++)
        joined.inputs[i] = lengthen(f, g->inputs[i], *ct_shape_of(f->graph, last->output));
    joined.label = g->members[g->member_count - 1]->label;
    for (int i = g->member_count - 1; i > 0; i--) {
        ct_join_labels(f, &joined, g->members[i - 1]);
        g->members[i]->output = CLEAT_NO_VALUE;
    }
    *last = joined;
}

static bool may_end_chain(const cleat_graph *graph, const ct_node *node) {
    const cleat_shape *shape = ct_shape_of(graph, node->output);
    int axes = 0;
    for (int axis = 0; axis < shape->rank; axis++)
        axes += shape->dims[axis] > 1;
    return node->output && is_elementwise(graph, node) && ct_elements(shape) > 0 &&
           axes <= CT_CHAIN_AXES;
}

cleat_status ct_fuse_chains(cleat_graph *graph) {
    ct_fusion f;
    CT_TRY(ct_fusion_start(&f, graph));
    for (int i = graph->nodes.count - 1; i >= 0 && !f.out_of_memory; i--) {
        if (!may_end_chain(graph, &graph->nodes.items[i]))
            continue;
        group g = {.members = {&graph->nodes.items[i]}, .member_count = 1};
        grow(&f, &g);
        if (count_launches(graph, &g) > 1 && build(graph, &g))
            replace(&f, &g);
    }
    return ct_fusion_finish(&f);
}
