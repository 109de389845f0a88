#include "train/models.h"

#include "base/shape.h"
#include "support/random.h"

#include <string.h>

float *model_values(ct_arena *arena, const char *name, int index, int count, float scale) {
    random_stream random = random_start(name, index);
    float *values = CT_NEW(arena, float, count);
    cr_assert_not_null(values);
    for (int i = 0; i < count; i++)
        values[i] = scale * random_value(&random);
    return values;
}

cleat_value model_weight(cleat_graph *graph, const char *name, cleat_shape shape, float scale,
                         const cleat_weight_desc *desc) {
    ct_arena arena = {0};
    const float *first = model_values(&arena, name, 0, ct_elements(&shape), scale);
    cleat_value weight;
    MUST(cleat_graph_weight(graph, &CLEAT_TENSOR(.name = name, .shape = shape, .data = first), desc,
                            &weight));
    ct_arena_free(&arena);
    return weight;
}

cleat_value model_input(cleat_graph *graph, cleat_dtype dtype, cleat_shape shape) {
    cleat_value input;
    MUST(cleat_graph_input(graph, &CLEAT_TENSOR(.dtype = dtype, .shape = shape), &input));
    return input;
}

cleat_value model_sum(cleat_graph *graph, cleat_value value) {
    cleat_reduce_desc desc = CLEAT_REDUCE(.reduction = CLEAT_REDUCE_SUM);
    for (int axis = 0; axis < cleat_graph_value(graph, value)->shape.rank; axis++)
        desc.axes[axis] = true;
    MUST(cleat_graph_reduce(graph, &desc, value, &value));
    return value;
}

cleat_plan *model_compile(cleat_trainer *trainer, cleat_graph *graph, cleat_step_desc desc) {
    cleat_plan *plan;
    MUST(cleat_trainer_compile(trainer, graph, &desc, &plan));
    cleat_graph_destroy(graph);
    return plan;
}

float model_step(cleat_trainer *trainer, cleat_plan *plan, const void *const *inputs) {
    float loss;
    MUST(cleat_trainer_start_step(trainer, plan, inputs));
    MUST(cleat_trainer_finish_step(trainer, &loss, NULL));
    return loss;
}

snapshot model_snapshot(ct_arena *arena, cleat_trainer *trainer) {
    snapshot all = {0};
    int count = cleat_trainer_variable_count(trainer);
    for (int i = 0; i < count; i++)
        all.size += ct_dense_bytes(cleat_trainer_variable(trainer, i));
    char *next = all.bytes = ct_allocate(arena, all.size, 1);
    for (int i = 0; i < count; i++) {
        const cleat_tensor_desc *desc = cleat_trainer_variable(trainer, i);
        MUST(cleat_trainer_read(trainer, desc->name, next, ct_dense_bytes(desc)));
        next += ct_dense_bytes(desc);
    }
    return all;
}

bool same_snapshot(snapshot a, snapshot b) {
    return a.size == b.size && memcmp(a.bytes, b.bytes, a.size) == 0;
}
