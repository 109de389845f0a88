#include "graph/fusion.h"

#include "graph/passes.h"

cleat_status ct_fusion_start(ct_fusion *f, cleat_graph *graph) {
    int count = graph->values.count;
    *f = (ct_fusion){graph, count, CT_NEW(&graph->arena, ct_node *, count),
                     CT_NEW(&graph->arena, int, count), false};
    if (!f->producers || !f->readers)
        return CT_NO_MEMORY();
    for (int i = 0; i < graph->outputs.count; i++)
        f->readers[graph->outputs.items[i].value]++;
    for (int i = 0; i < graph->nodes.count; i++) {
        ct_node *node = &graph->nodes.items[i];
        f->producers[node->output] = node;
        for (int j = 0; j < node->input_count; j++)
            f->readers[node->inputs[j]]++;
    }
    return CLEAT_OK;
}

cleat_status ct_fusion_finish(ct_fusion *f) {
    return f->out_of_memory ? CT_NO_MEMORY() : ct_drop_unused(f->graph);
}

ct_node *ct_producer(const ct_fusion *f, cleat_value value) {
    return value < f->value_count ? f->producers[value] : NULL;
}

ct_node *ct_sole_producer(const ct_fusion *f, cleat_value value) {
    return ct_producer(f, value) && f->readers[value] == 1 ? f->producers[value] : NULL;
}

ct_node *ct_float_producer(const ct_fusion *f, cleat_value value) {
    return ct_is_float32(f, value) ? ct_sole_producer(f, value) : NULL;
}

bool ct_read_scalar(const ct_fusion *f, cleat_value value, float *number) {
    const cleat_tensor_desc *desc = &f->graph->values.items[value].desc;
    if (!desc->data || !ct_is_float32(f, value) || ct_elements(&desc->shape) != 1)
        return false;
    memcpy(number, desc->data, sizeof *number);
    return true;
}

void ct_redefine(ct_fusion *f, cleat_value value, ct_type type, cleat_shape shape) {
    cleat_tensor_desc *desc = &f->graph->values.items[value].desc;
    desc->dtype = type.dtype;
    desc->quantisation = type.quantisation;
    desc->shape = shape;
    desc->row_stride = ct_row_length(&shape);
}

void ct_redirect(ct_fusion *f, cleat_value *operand, cleat_value to) {
    // Far more than a rule leaves behind. A count that stays too high only prevents a fusion.
    enum { MOST_PENDING = 16 };
    cleat_value pending[MOST_PENDING] = {*operand};
    *operand = to;
    if (ct_producer(f, to))
        f->readers[to]++;
    for (int count = 1; count > 0;) {
        const ct_node *node = ct_producer(f, pending[--count]);
        if (!node || --f->readers[pending[count]] > 0)
            continue;
        for (int i = 0; i < node->input_count && count < MOST_PENDING; i++)
            pending[count++] = node->inputs[i];
    }
}

void ct_join_labels(ct_fusion *f, ct_node *node, const ct_node *other) {
    // A damaged model may fuse any number of nodes.
    enum { LONGEST = 200 };
    const char *label = strlen(node->label) > LONGEST
                            ? node->label
                            : ct_format(&f->graph->arena, "%s+%s", node->label, other->label);
    f->out_of_memory |= !label;
    node->label = label ? label : node->label;
}

void ct_absorb(ct_fusion *f, ct_node *producer, ct_node *reader) {
    ct_node merged = *producer;
    merged.output = reader->output;
    ct_join_labels(f, &merged, reader);
    producer->output = CLEAT_NO_VALUE;
    *reader = merged;
}

cleat_value ct_repeat_constant(ct_fusion *f, cleat_value value, const cleat_shape *shape) {
    cleat_tensor_desc old = f->graph->values.items[value].desc;
    size_t size = cleat_dtype_size(old.dtype), period = (size_t)ct_elements(&old.shape) * size;
    size_t count = (size_t)ct_elements(shape);
    char *data = old.data ? ct_allocate(&f->graph->arena, count, size) : NULL;
    for (size_t i = 0; data && i < count * size; i += period)
        memcpy(data + i, old.data, period);
    cleat_value repeated =
        ct_graph_add_value(f->graph, CT_FIXED, old.name, ct_type_of(&old), shape, data);
    bool whole = repeated && (data || !old.data);
    f->out_of_memory |= !whole;
    return whole ? repeated : value;
}
