// The states that training adds to a graph.
#include "base/descriptor.h"
#include "graph/graph.h"

#include <cleat/train.h>
#include <math.h>

static cleat_status check_weight(const cleat_graph *graph, const cleat_tensor_desc *tensor,
                                 const cleat_weight_desc *desc) {
    if (!*tensor->name)
        return CT_INVALID("it has no name: give it one, by which a trainer will know it");
    for (int i = 0; i < graph->states.count; i++)
        if (strcmp(cleat_graph_value(graph, graph->states.items[i].value)->name, tensor->name) == 0)
            return CT_INVALID("the graph has a state of that name already: use that one's value "
                              "again, or choose another name");
    if (tensor->dtype != CLEAT_FLOAT32)
        return CT_INVALID("it is %s, but weights are float32", cleat_dtype_name(tensor->dtype));
    if (!(desc->l1 >= 0 && desc->l2 >= 0 && isfinite(desc->l1 + desc->l2)))
        return CT_INVALID("l1 is %g and l2 is %g, but each must be finite and at least 0", desc->l1,
                          desc->l2);
    return CLEAT_OK;
}

cleat_status cleat_graph_weight(cleat_graph *graph, const cleat_tensor_desc *tensor,
                                const cleat_weight_desc *desc, cleat_value *weight) {
    CT_REQUIRE(weight);
    *weight = CLEAT_NO_VALUE;
    CT_REQUIRE(graph);
    CT_REQUIRE(tensor);
    cleat_tensor_desc read;
    cleat_weight_desc *kept = CT_NEW(&graph->arena, cleat_weight_desc, 1);
    if (!kept)
        return CT_NO_MEMORY();
    CT_TRY(CT_READ_DESCRIPTOR(kept, desc));
    CT_TRY(ct_read_tensor_desc(&graph->arena, tensor, &read));
    cleat_status status = check_weight(graph, &read, kept);
    if (status != CLEAT_OK) {
        ct_blame("weight", read.name);
        return status;
    }
    CT_TRY(cleat_graph_state(graph, tensor, weight));
    graph->states.items[graph->states.count - 1].weight = kept;
    return CLEAT_OK;
}

cleat_status cleat_graph_counter(cleat_graph *graph, const char *name, cleat_value *counter) {
    CT_REQUIRE(counter);
    *counter = CLEAT_NO_VALUE;
    CT_REQUIRE(graph);
    static const int32_t one = 1;
    cleat_value step, state, next;
    CT_TRY(cleat_graph_constant(graph, &CLEAT_TENSOR(.dtype = CLEAT_INT32, .data = &one), &step));
    CT_TRY(cleat_graph_state(graph, &CLEAT_TENSOR(.name = name, .dtype = CLEAT_INT32), &state));
    CT_TRY(cleat_graph_binary(graph, &CLEAT_BINARY(.name = name, .op = CLEAT_ADD), state, step,
                              &next));
    *counter = state;
    return cleat_graph_update(graph, state, next);
}
