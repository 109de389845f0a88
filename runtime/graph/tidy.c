// The passes that make a graph's nodes and outputs match one for one.
#include "graph/passes.h"

cleat_status ct_drop_unused(cleat_graph *graph) {
    bool *needed = CT_NEW(&graph->arena, bool, graph->values.count);
    if (!needed)
        return CT_NO_MEMORY();
    for (int i = 0; i < graph->outputs.count; i++)
        needed[graph->outputs.items[i].value] = true;
    for (int i = graph->nodes.count - 1; i >= 0; i--) {
        ct_node *node = &graph->nodes.items[i];
        if (!needed[node->output])
            node->output = CLEAT_NO_VALUE;
        for (int j = 0; node->output && j < node->input_count; j++)
            needed[node->inputs[j]] = true;
    }
    int kept = 0;
    for (int i = 0; i < graph->nodes.count; i++)
        if (graph->nodes.items[i].output)
            graph->nodes.items[kept++] = graph->nodes.items[i];
    graph->nodes.count = kept;
    return CLEAT_OK;
}

cleat_status ct_separate_outputs(cleat_graph *graph) {
    bool *taken = CT_NEW(&graph->arena, bool, graph->values.count);
    if (!taken)
        return CT_NO_MEMORY();
    for (int i = 0; i < graph->outputs.count; i++) {
        ct_port *port = &graph->outputs.items[i];
        int state = i - (graph->outputs.count - graph->states.count);
        if (state >= 0 && !ct_is_updated(&graph->states.items[state]))
            continue;
        bool shared = taken[port->value] || graph->values.items[port->value].kind != CT_COMPUTED;
        taken[port->value] = true;
        if (!shared)
            continue;
        cleat_reshape_desc copy = CLEAT_RESHAPE(.name = port->desc.name, .shape = port->desc.shape);
        CT_TRY(cleat_graph_reshape(graph, &copy, port->value, &port->value));
        graph->nodes.items[graph->nodes.count - 1].label = "copy";
    }
    return CLEAT_OK;
}
