#include "delegate/subgraph.h"

#include "base/numbers.h"
#include "delegate/builtin_data.h"
#include "delegate/tensors.h"

typedef CT_LIST(int) index_list;

static cleat_status append(ct_arena *arena, index_list *list, int index) {
    int *item = CT_APPEND(arena, list);
    if (!item)
        return CT_NO_MEMORY();
    *item = index;
    return CLEAT_OK;
}

// ---- The whole subgraph ----

static cleat_status read_operator(ct_abi_context *context, const ct_release *release, int index,
                                  ct_arena *arena, ct_tflite_operator *op) {
    const ct_abi_node *node;
    const ct_abi_registration *registration;
    if (context->get_node(context, index, &node, &registration) != CT_ABI_OK)
        return CT_INVALID("TFLite does not show its node %d", index);
    op->code = registration->code;
    op->name = ct_tflite_builtin_name(op->code);
    if (op->code == CT_TFLITE_CUSTOM) {
        op->name = registration->name ? registration->name : op->name;
        op->options.custom = node->custom_data;
        op->options.custom_size = node->custom_data ? (size_t)node->custom_size : 0;
    } else {
        ct_read_builtin_data(release, registration, node->builtin_data, &op->options);
    }
    if (!op->name)
        op->name = ct_format(arena, "BUILTIN_%d", op->code);
    CT_TRY(ct_copy_ints(arena, node->inputs, &op->inputs));
    CT_TRY(ct_copy_ints(arena, node->outputs, &op->outputs));
    CT_TRY(ct_copy_ints(arena, node->intermediates, &op->intermediates));
    return op->name ? CLEAT_OK : CT_NO_MEMORY();
}

static cleat_status read_operators(ct_abi_context *context, const ct_release *release,
                                   ct_subgraph *subgraph) {
    ct_arena *arena = &subgraph->arena;
    const ct_abi_ints *plan;
    if (context->get_execution_plan(context, &plan) != CT_ABI_OK)
        return CT_INVALID("TFLite does not show its execution plan");
    ct_tflite_ints nodes;
    CT_TRY(ct_copy_ints(arena, plan, &nodes));
    int highest = 0;
    for (int i = 0; i < nodes.count; i++)
        highest = CT_MAX(highest, nodes.items[i]);
    ct_tflite_operator *operators = CT_NEW(arena, ct_tflite_operator, nodes.count);
    subgraph->operators = CT_NEW(arena, int, highest + 1);
    if (!operators || !subgraph->operators)
        return CT_NO_MEMORY();
    subgraph->nodes = nodes.items;
    subgraph->network.operators = operators;
    subgraph->network.operator_count = nodes.count;
    for (int i = 0; i < nodes.count; i++) {
        subgraph->operators[nodes.items[i]] = i;
        CT_TRY(read_operator(context, release, nodes.items[i], arena, &operators[i]));
    }
    return CLEAT_OK;
}

// LSTM's basic kernel writes its next state over two of its inputs, variables or not.
static bool is_overwritten(const ct_tflite_operator *op, int input) {
    return op->code == CT_TFLITE_LSTM && op->options.lstm_kernel == 1 && (input == 1 || input == 4);
}

// TFLite does not list the inputs. They are what is read before anything has made it.
static cleat_status find_inputs(ct_subgraph *subgraph, ct_tflite_tensor *tensors) {
    ct_tflite_network *network = &subgraph->network;
    bool *present = CT_NEW(&subgraph->arena, bool, network->tensor_count);
    if (!present)
        return CT_NO_MEMORY();
    index_list inputs = {0};
    for (int i = 0; i < network->operator_count; i++) {
        const ct_tflite_operator *op = &network->operators[i];
        for (int j = 0; j < op->inputs.count; j++) {
            int index = op->inputs.items[j];
            if (index == CT_TFLITE_ABSENT || present[index] || tensors[index].data)
                continue;
            tensors[index].variable |= is_overwritten(op, j);
            present[index] = true;
            CT_TRY(append(&subgraph->arena, &inputs, index));
        }
        for (int j = 0; j < op->outputs.count; j++)
            if (op->outputs.items[j] != CT_TFLITE_ABSENT)
                present[op->outputs.items[j]] = true;
    }
    network->inputs = (ct_tflite_ints){inputs.items, inputs.count};
    return CLEAT_OK;
}

// Tensors may share their data, so the sum of their sizes counts only up to the memory that they
// span.
static uint64_t count_stored_bytes(const ct_abi_context *context) {
    uint64_t sum = 0, start = UINT64_MAX, end = 0;
    for (int i = 0; i < (int)context->tensor_count; i++) {
        const ct_abi_tensor *tensor = &context->tensors[i];
        if (tensor->allocation_kind != CT_ABI_CONSTANT || !tensor->data)
            continue;
        uint64_t address = (uintptr_t)tensor->data;
        sum += tensor->bytes;
        start = CT_MIN(start, address);
        end = CT_MAX(end, address + tensor->bytes);
    }
    return sum > 0 ? CT_MIN(sum, end - start) : 0;
}

static cleat_status read_subgraph(ct_abi_context *context, const ct_release *release,
                                  ct_subgraph *subgraph) {
    int count = (int)context->tensor_count;
    ct_tflite_tensor *tensors = CT_NEW(&subgraph->arena, ct_tflite_tensor, count);
    subgraph->folded_by = CT_NEW(&subgraph->arena, int, count);
    subgraph->wanted = CT_NEW(&subgraph->arena, bool, count);
    if (!tensors || !subgraph->folded_by || !subgraph->wanted)
        return CT_NO_MEMORY();
    subgraph->network.tensors = tensors;
    subgraph->network.tensor_count = count;
    subgraph->network.stored_bytes = count_stored_bytes(context);
    ct_tflite_allowance allowance = ct_tflite_full_allowance(subgraph->network.stored_bytes);
    for (int i = 0; i < count; i++) {
        subgraph->folded_by[i] = CT_NOT_FOLDED;
        CT_TRY(ct_read_abi_tensor(&subgraph->arena, &allowance, &context->tensors[i], &tensors[i]));
    }
    CT_TRY(read_operators(context, release, subgraph));
    return find_inputs(subgraph, tensors);
}

cleat_status ct_subgraph_create(ct_abi_context *context, const ct_release *release,
                                ct_subgraph **subgraph) {
    *subgraph = ct_allocate_owner(sizeof **subgraph);
    if (!*subgraph)
        return CT_NO_MEMORY();
    (*subgraph)->references = 1;
    cleat_status status = read_subgraph(context, release, *subgraph);
    if (status != CLEAT_OK) {
        ct_subgraph_release(*subgraph);
        *subgraph = NULL;
    }
    return status;
}

void ct_subgraph_release(ct_subgraph *subgraph) {
    if (--subgraph->references == 0)
        ct_arena_free(&subgraph->arena);
}

void ct_mark_tensors(ct_tflite_ints tensors, bool *marks) {
    for (int i = 0; i < tensors.count; i++)
        if (tensors.items[i] != CT_TFLITE_ABSENT)
            marks[tensors.items[i]] = true;
}

bool ct_has_open_size(const ct_tflite_network *network, ct_tflite_ints tensors) {
    for (int i = 0; i < tensors.count; i++) {
        if (tensors.items[i] == CT_TFLITE_ABSENT)
            continue;
        const ct_tflite_tensor *tensor = &network->tensors[tensors.items[i]];
        for (int axis = 1; axis < tensor->shape.count; axis++)
            if (ct_tflite_size_is_open(tensor, axis))
                return true;
    }
    return false;
}

// ---- A partition ----

static cleat_status choose_operators(const ct_subgraph *subgraph, const ct_abi_ints *nodes,
                                     ct_arena *arena, ct_excerpt *excerpt) {
    const ct_tflite_network *whole = &subgraph->network;
    bool *chosen = CT_NEW(arena, bool, whole->operator_count);
    if (!chosen)
        return CT_NO_MEMORY();
    for (int i = 0; i < nodes->count; i++)
        chosen[subgraph->operators[nodes->items[i]]] = true;
    int count = 0;
    for (int i = whole->operator_count - 1; i >= 0; i--) {
        count += chosen[i];
        ct_tflite_ints inputs = whole->operators[i].inputs;
        for (int j = 0; chosen[i] && j < inputs.count; j++)
            if (inputs.items[j] != CT_TFLITE_ABSENT &&
                subgraph->folded_by[inputs.items[j]] != CT_NOT_FOLDED)
                chosen[subgraph->folded_by[inputs.items[j]]] = true;
    }

    ct_tflite_operator *operators = CT_NEW(arena, ct_tflite_operator, count);
    int *origins = CT_NEW(arena, int, count);
    if (!operators || !origins)
        return CT_NO_MEMORY();
    for (int i = 0, next = 0; next < count; i++)
        if (chosen[i]) {
            origins[next] = i;
            operators[next++] = whole->operators[i];
        }
    excerpt->network.operators = operators;
    excerpt->network.operator_count = count;
    excerpt->origins = origins;
    return CLEAT_OK;
}

cleat_status ct_subgraph_excerpt(const ct_subgraph *subgraph, const ct_abi_partition *partition,
                                 ct_arena *arena, ct_excerpt *excerpt) {
    excerpt->network = subgraph->network;
    index_list inputs = {0}, outputs = {0};
    for (int i = 0; i < partition->outputs->count; i++) {
        int index = partition->outputs->items[i];
        if (subgraph->folded_by[index] == CT_NOT_FOLDED || subgraph->wanted[index])
            CT_TRY(append(arena, &outputs, index));
    }
    for (int i = 0; i < partition->inputs->count; i++) {
        int index = partition->inputs->items[i];
        const ct_tflite_tensor *tensor = &subgraph->network.tensors[index];
        if (!tensor->data && subgraph->folded_by[index] == CT_NOT_FOLDED)
            CT_TRY(append(arena, &inputs, index));
        if (tensor->variable)
            CT_TRY(append(arena, &outputs, index));
    }
    excerpt->network.inputs = (ct_tflite_ints){inputs.items, inputs.count};
    excerpt->network.outputs = (ct_tflite_ints){outputs.items, outputs.count};
    return choose_operators(subgraph, partition->nodes, arena, excerpt);
}
