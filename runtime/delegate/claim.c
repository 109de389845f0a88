// A first survey of the whole subgraph finds what Cleat can lower. But a node may depend on sizes
// that are known only in the partition that works them out. So each partition is surveyed too,
// and then compiled, until no more nodes drop out.
#include "delegate/claim.h"

#include "formats/tflite/lowering.h"

// Each search for a node that the device cannot run takes several compilations. After this many, a
// partition that fails stays with TFLite as a whole.
enum { MOST_SEARCHES = 32 };

typedef struct claim {
    ct_abi_context *context;
    ct_subgraph *subgraph;
    const ct_tflite_network *network;
    ct_arena scratch;
    const char **reasons; // By operator: why it stays with TFLite, or NULL.
    bool *early;          // By operator: its results follow from constants and shapes.
    ct_abi_ints *nodes;   // Those claimed.
    int partition_count;
    ct_trials *trials;
    int searches;
} claim;

static void list_nodes(claim *self) {
    self->nodes->count = 0;
    for (int i = 0; i < self->network->operator_count; i++)
        if (!self->reasons[i])
            self->nodes->items[self->nodes->count++] = self->subgraph->nodes[i];
}

static cleat_status preview(claim *self, const ct_abi_partition **partitions) {
    list_nodes(self);
    self->partition_count = 0;
    if (self->nodes->count > 0 &&
        self->context->preview_partitions(self->context, self->nodes, partitions,
                                          &self->partition_count) != CT_ABI_OK)
        return CT_INVALID("TFLite cannot divide the subgraph into partitions");
    return CLEAT_OK;
}

// Whatever would leave the partitions if every node were claimed.
static cleat_status find_wanted(claim *self) {
    const ct_abi_partition *partitions;
    CT_TRY(preview(self, &partitions));
    for (int i = 0; i < self->partition_count; i++)
        for (int j = 0; j < partitions[i].outputs->count; j++)
            self->subgraph->wanted[partitions[i].outputs->items[j]] = true;
    return CLEAT_OK;
}

static bool any_marked(ct_tflite_ints tensors, const bool *marks) {
    for (int i = 0; i < tensors.count; i++)
        if (tensors.items[i] != CT_TFLITE_ABSENT && marks[tensors.items[i]])
            return true;
    return false;
}

// ---- Surveys ----

// `origins` is NULL for the whole subgraph.
static cleat_status survey(claim *self, const ct_tflite_network *network, const int *origins) {
    ct_tflite_verdict *verdicts =
        CT_NEW(&self->scratch, ct_tflite_verdict, network->operator_count);
    if (!verdicts)
        return CT_NO_MEMORY();
    CT_TRY(ct_tflite_judge(network, &self->scratch, verdicts));
    for (int i = 0; i < network->operator_count; i++) {
        const char **reason = &self->reasons[origins ? origins[i] : i];
        // Its shapes may well fit once the application has resized the inputs.
        bool excused = verdicts[i].status == CLEAT_ERROR_ARGUMENT &&
                       (ct_has_open_size(network, network->operators[i].inputs) ||
                        ct_has_open_size(network, network->operators[i].outputs));
        if (verdicts[i].status != CLEAT_OK && !excused && !*reason)
            *reason = verdicts[i].reason;
    }
    return CLEAT_OK;
}

static cleat_status survey_partitions(claim *self) {
    const ct_abi_partition *partitions;
    CT_TRY(preview(self, &partitions));
    if (self->partition_count == 1 && self->nodes->count == self->network->operator_count)
        return CLEAT_OK;
    for (int i = 0; i < self->partition_count; i++) {
        ct_excerpt excerpt;
        CT_TRY(ct_subgraph_excerpt(self->subgraph, &partitions[i], &self->scratch, &excerpt));
        CT_TRY(survey(self, &excerpt.network, excerpt.origins));
    }
    return CLEAT_OK;
}

// ---- What the device can run ----

static cleat_status try_partition(claim *self, const ct_abi_partition *partition) {
    ct_excerpt excerpt;
    CT_TRY(ct_subgraph_excerpt(self->subgraph, partition, &self->trials->arena, &excerpt));
    cleat_status status = ct_trials_add(self->trials, &excerpt);
    // The declared shapes may be placeholders. Preparing reports any other failure, if it recurs.
    if (!ct_is_beyond_device(status))
        return status == CLEAT_ERROR_HOST_MEMORY ? status : CLEAT_OK;
    const char *reason = ct_format(&self->scratch, "%s", cleat_last_error());
    if (!reason)
        return CT_NO_MEMORY();
    if (self->searches++ < MOST_SEARCHES) {
        int culprit;
        CT_TRY(ct_trials_find_fault(self->trials, &excerpt, self->early, &culprit));
        if (!self->reasons[culprit]) {
            self->reasons[culprit] = reason;
            return CLEAT_OK;
        }
    }
    for (int i = 0; i < partition->nodes->count; i++)
        self->reasons[self->subgraph->operators[partition->nodes->items[i]]] = reason;
    return CLEAT_OK;
}

static cleat_status try_partitions(claim *self) {
    ct_trials_clear(self->trials);
    const ct_abi_partition *partitions;
    CT_TRY(preview(self, &partitions));
    for (int i = 0; i < self->partition_count; i++)
        CT_TRY(try_partition(self, &partitions[i]));
    return CLEAT_OK;
}

// ---- Results that are known before a run ----

static cleat_status find_early_operators(claim *self) {
    bool *changing = CT_NEW(&self->scratch, bool, self->network->tensor_count); // With a resize.
    bool *late = CT_NEW(&self->scratch, bool, self->network->tensor_count);     // With each run.
    if (!changing || !late)
        return CT_NO_MEMORY();
    ct_mark_tensors(self->network->inputs, changing);
    ct_mark_tensors(self->network->inputs, late);
    for (int i = 0; i < self->network->operator_count; i++) {
        const ct_tflite_operator *op = &self->network->operators[i];
        bool measures = op->code == CT_TFLITE_SHAPE || op->code == CT_TFLITE_RANK;
        self->early[i] = !self->reasons[i] && (measures || !any_marked(op->inputs, late));
        if (!self->early[i])
            ct_mark_tensors(op->outputs, late);
        if (self->reasons[i] || any_marked(op->inputs, changing))
            ct_mark_tensors(op->outputs, changing);
        else
            for (int j = 0; j < op->outputs.count; j++)
                self->subgraph->folded_by[op->outputs.items[j]] = i;
    }
    return CLEAT_OK;
}

// TFLite's kernels may need such a result while they prepare, and work it out only once.
static cleat_status leave_early_operators(claim *self) {
    bool *needed = CT_NEW(&self->scratch, bool, self->network->tensor_count);
    if (!needed)
        return CT_NO_MEMORY();
    for (int i = self->network->operator_count - 1; i >= 0; i--) {
        const ct_tflite_operator *op = &self->network->operators[i];
        if (!self->reasons[i] && self->early[i] && any_marked(op->outputs, needed))
            self->reasons[i] = "it makes a constant or a size for a node that stays there";
        if (self->reasons[i])
            ct_mark_tensors(op->inputs, needed);
    }
    return CLEAT_OK;
}

// ---- The whole ----

static void log_outcome(const claim *self) {
    for (int i = 0; i < self->network->operator_count; i++)
        if (self->reasons[i])
            ct_log(CLEAT_LOG_INFO, "node %d (%s) stays with TFLite: %s", self->subgraph->nodes[i],
                   self->network->operators[i].name, self->reasons[i]);
    ct_log(CLEAT_LOG_INFO, "took %d of %d nodes, in %d partition%s", self->nodes->count,
           self->network->operator_count, self->partition_count,
           self->partition_count == 1 ? "" : "s");
}

static cleat_status decide(claim *self) {
    int count = self->network->operator_count;
    self->reasons = CT_NEW(&self->scratch, const char *, count);
    self->early = CT_NEW(&self->scratch, bool, count);
    self->nodes = ct_allocate(&self->subgraph->arena, (size_t)count + 1, sizeof(int));
    if (!self->reasons || !self->early || !self->nodes)
        return CT_NO_MEMORY();
    CT_TRY(find_wanted(self));
    for (int i = 0; i < count; i++)
        if (self->network->operators[i].code == CT_TFLITE_DELEGATE)
            self->reasons[i] = "another delegate has it";
    CT_TRY(survey(self, self->network, NULL));
    CT_TRY(find_early_operators(self));
    int surveyed;
    do {
        CT_TRY(leave_early_operators(self));
        CT_TRY(survey_partitions(self));
        surveyed = self->nodes->count;
        list_nodes(self);
        if (self->nodes->count == surveyed)
            CT_TRY(try_partitions(self));
        list_nodes(self);
    } while (self->nodes->count < surveyed);
    log_outcome(self);
    return CLEAT_OK;
}

cleat_status ct_claim(ct_abi_context *context, ct_subgraph *subgraph, ct_trials *trials,
                      const ct_abi_ints **nodes) {
    claim self = {
        .context = context, .subgraph = subgraph, .network = &subgraph->network, .trials = trials};
    cleat_status status = decide(&self);
    ct_arena_free(&self.scratch);
    *nodes = self.nodes;
    return status;
}
