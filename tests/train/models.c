#include "train/models.h"

#include "base/shape.h"
#include "device/rig.h"
#include "support/random.h"

#include <math.h>
#include <string.h>

void model_rig_start(void) {
    static const char *const names[] = {"CLEAT_CACHE_DIR", "CLEAT_DEVICE"};
    const char *values[CT_COUNT(names)];
    for (int i = 0; i < CT_COUNT(names); i++) {
        const char *value = getenv(names[i]);
        values[i] = value ? ct_format(&rig_arena, "%s", value) : NULL;
    }
    rig_start();
    for (int i = 0; i < CT_COUNT(names); i++)
        if (values[i])
            setenv(names[i], values[i], 1);
}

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

static cleat_value add_dense(cleat_graph *graph, const char *name, cleat_value input, int units,
                             cleat_activation activation) {
    int width = cleat_graph_value(graph, input)->shape.dims[1];
    cleat_value matrix =
        model_weight(graph, name, CLEAT_SHAPE(width, units), 1 / sqrtf((float)width), NULL);
    MUST(cleat_graph_gemm(graph, &CLEAT_GEMM(.name = name, .activation = activation), input, matrix,
                          CLEAT_NO_VALUE, CLEAT_NO_VALUE, &input));
    return input;
}

static void add_head(cleat_graph *graph, cleat_value logits, cleat_value *loss) {
    int batch = cleat_graph_value(graph, logits)->shape.dims[0];
    MUST(cleat_graph_output(graph, logits, NULL));
    MUST(cleat_graph_loss(graph, &CLEAT_LOSS(.from_logits = true), logits,
                          model_input(graph, CLEAT_INT32, CLEAT_SHAPE(batch)), CLEAT_NO_VALUE,
                          loss));
}

cleat_graph *model_cnn(int batch, bool training, uint64_t seed, cleat_value *loss) {
    enum { CHANNELS = 16 };
    cleat_graph *graph;
    MUST(cleat_graph_create(&graph));
    cleat_shape channels = CLEAT_SHAPE(CHANNELS);
    cleat_value x = model_input(graph, CLEAT_FLOAT32, CLEAT_SHAPE(batch, CNN_SIDE, CNN_SIDE, 1));
    cleat_value filter = model_weight(graph, "filter", CLEAT_SHAPE(CHANNELS, 3, 3, 1), 0.3f, NULL);
    cleat_value scale = model_weight(graph, "scale", channels, 1, NULL);
    cleat_value shift = model_weight(graph, "shift", channels, 1, NULL), mean, variance, counter;
    MUST(cleat_graph_state(graph, &CLEAT_TENSOR(.name = "mean", .shape = channels), &mean));
    MUST(cleat_graph_state(graph, &CLEAT_TENSOR(.name = "variance", .shape = channels), &variance));
    MUST(cleat_graph_conv2d(graph, &CLEAT_CONV2D(.padding = CLEAT_PAD_SAME), x, filter,
                            CLEAT_NO_VALUE, &x));
    MUST(cleat_graph_batch_norm(graph, &CLEAT_BATCH_NORM(.training = training), x, scale, shift,
                                mean, variance, &x));
    MUST(cleat_graph_activation(graph, &CLEAT_ACTIVATION(.activation = CLEAT_RELU), x, &x));
    MUST(cleat_graph_pool2d(graph, &CLEAT_POOL2D(.window = {2, 2}), x, &x));
    MUST(cleat_graph_reshape(graph, &CLEAT_RESHAPE(.shape = CLEAT_SHAPE(batch, -1)), x, &x));
    if (training) {
        MUST(cleat_graph_counter(graph, "draws", &counter));
        MUST(
            cleat_graph_dropout(graph, &CLEAT_DROPOUT(.rate = 0.2f, .seed = seed), x, counter, &x));
    }
    add_head(graph, add_dense(graph, "dense", x, CNN_CLASSES, CLEAT_IDENTITY), loss);
    return graph;
}

cleat_graph *model_dense(int batch, int width, cleat_value *loss) {
    cleat_graph *graph;
    MUST(cleat_graph_create(&graph));
    cleat_value x = model_input(graph, CLEAT_FLOAT32, CLEAT_SHAPE(batch, width));
    x = add_dense(graph, "first", x, width, CLEAT_RELU);
    x = add_dense(graph, "second", x, width, CLEAT_RELU);
    add_head(graph, add_dense(graph, "third", x, width, CLEAT_IDENTITY), loss);
    return graph;
}

const void *const *model_batch(ct_arena *arena, const cleat_plan *plan, int number) {
    const cleat_shape *shape = &cleat_plan_input(plan, 0)->shape;
    const void **inputs = CT_NEW(arena, const void *, 2);
    int32_t *classes = CT_NEW(arena, int32_t, shape->dims[0]);
    for (int i = 0; i < shape->dims[0]; i++)
        classes[i] = (i + number) % cleat_plan_output(plan, 0)->shape.dims[1];
    inputs[0] = model_values(arena, "batch", number, ct_elements(shape), 1);
    inputs[1] = classes;
    return inputs;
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
