// Gives the functions of every operator one signature.
#include "ops/operators.h"

#include "graph/graph.h"
#include "ops/dynamic_range.h"
#include "ops/filter_gradient.h"

// The arguments that come between the descriptor and the result, from an array of operands.
#define ONE operands[0]
#define TWO ONE, operands[1]
#define THREE TWO, operands[2]
#define FOUR THREE, operands[3]
#define FIVE FOUR, operands[4]
#define LIST operands, count

#define DEFINE_OPERATOR(name, arguments, ...)                                                      \
    static cleat_status name##_node(cleat_graph *graph, const void *desc,                          \
                                    const cleat_value *operands, int count, cleat_value *output) { \
        (void)count;                                                                               \
        return cleat_graph_##name(graph, desc, arguments, output);                                 \
    }                                                                                              \
    static cleat_status name##_primitive(cleat_context *context, const void *desc,                 \
                                         const cleat_tensor_desc *const *operands, int count,      \
                                         cleat_plan **plan) {                                      \
        (void)count;                                                                               \
        return cleat_##name##_create(context, desc, arguments, plan);                              \
    }                                                                                              \
    const test_operator name##_operator = {#name, reference_##name, name##_node, name##_primitive};

PUBLIC_OPERATORS(DEFINE_OPERATOR)

static cleat_status dynamic_range_node(cleat_graph *graph, const void *desc,
                                       const cleat_value *operands, int count,
                                       cleat_value *output) {
    return ct_graph_add(graph, &ct_dynamic_range_op, desc, operands, count, output);
}
const test_operator dynamic_range_operator = {"dynamic_range", reference_dynamic_range,
                                              dynamic_range_node, NULL};

static cleat_status filter_gradient_node(cleat_graph *graph, const void *desc,
                                         const cleat_value *operands, int count,
                                         cleat_value *output) {
    cleat_value factors[CT_PRODUCT_OPERANDS] = {TWO};
    (void)count;
    return ct_graph_add(graph, &ct_filter_gradient_op, desc, factors, CT_PRODUCT_OPERANDS, output);
}
const test_operator filter_gradient_operator = {"filter_gradient", reference_filter_gradient,
                                                filter_gradient_node, NULL};
