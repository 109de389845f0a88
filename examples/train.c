// Trains a small CNN to tell which way a line runs through a noisy picture. It saves a checkpoint
// after each epoch, and goes on from there when it is run again.
//
//     example-train CHECKPOINT [EPOCHS]
#include <cleat/cleat.h>

#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 12, CLASSES = 4, CHANNELS = 16, FEATURES = SIDE / 2 * (SIDE / 2) * CHANNELS };
enum { BATCH = 32, EPOCH_STEPS = 40, TEST_BATCHES = 8 };

// ---- The data ----

// Between -1 and 1.
static float draw(uint32_t *seed) {
    *seed = *seed * 1664525 + 1013904223;
    return (float)(*seed >> 8) / (1 << 23) - 1;
}

typedef struct batch {
    float pictures[BATCH][SIDE][SIDE];
    int32_t classes[BATCH];
} batch;

// A batch follows from its number, so a resumed run sees what an unbroken one would.
static void make_batch(int64_t number, batch *made) {
    static const int directions[CLASSES][2] = {{0, 1}, {1, 0}, {1, 1}, {1, -1}};
    uint32_t seed = (uint32_t)number * 2654435761U;
    for (int i = 0; i < BATCH; i++) {
        for (int pixel = 0; pixel < SIDE * SIDE; pixel++)
            made->pictures[i][pixel / SIDE][pixel % SIDE] = draw(&seed);
        made->classes[i] = i % CLASSES;
        const int *direction = directions[made->classes[i]];
        int y = (int)(6 + 2 * draw(&seed)), x = (int)(6 + 2 * draw(&seed));
        for (int along = -3; along <= 3; along++)
            made->pictures[i][y + along * direction[0]][x + along * direction[1]] += 2;
    }
}

// ---- The network ----

// Every call returns CLEAT_OK, which is 0, or an error. So `||` stops at the first that fails, and
// these functions return whether one did.
static bool add_weight(cleat_graph *graph, const char *name, cleat_shape shape, float middle,
                       float spread, cleat_value *weight) {
    static float first[FEATURES * CLASSES];
    uint32_t seed = 1;
    for (int i = 0; i < FEATURES * CLASSES; i++)
        first[i] = middle + spread * draw(&seed);
    return cleat_graph_weight(graph, &CLEAT_TENSOR(.name = name, .shape = shape, .data = first),
                              NULL, weight);
}

static bool add_batch_norm(cleat_graph *graph, bool training, cleat_value *x) {
    cleat_batch_norm_desc norm = CLEAT_BATCH_NORM(.training = training, .momentum = &(float){0.8F});
    cleat_shape shape = CLEAT_SHAPE(CHANNELS);
    cleat_value scale, shift, mean, variance;
    return add_weight(graph, "scale", shape, 1, 0, &scale) ||
           add_weight(graph, "shift", shape, 0, 0, &shift) ||
           cleat_graph_state(graph, &CLEAT_TENSOR(.name = "mean", .shape = shape), &mean) ||
           cleat_graph_state(graph, &CLEAT_TENSOR(.name = "variance", .shape = shape), &variance) ||
           cleat_graph_batch_norm(graph, &norm, *x, scale, shift, mean, variance, x);
}

static bool add_dropout(cleat_graph *graph, cleat_value *x) {
    cleat_value counter;
    return cleat_graph_counter(graph, "draws", &counter) ||
           cleat_graph_dropout(graph, &CLEAT_DROPOUT(.rate = 0.2F), *x, counter, x);
}

// The inputs are a batch's pictures and classes, and the output is each picture's logits.
static bool add_network(cleat_graph *graph, bool training, cleat_value *loss) {
    cleat_tensor_desc pictures = CLEAT_TENSOR(.shape = CLEAT_SHAPE(BATCH, SIDE, SIDE, 1));
    cleat_tensor_desc labels = CLEAT_TENSOR(.shape = CLEAT_SHAPE(BATCH), .dtype = CLEAT_INT32);
    cleat_value x, classes, filter, matrix;
    return cleat_graph_input(graph, &pictures, &x) || cleat_graph_input(graph, &labels, &classes) ||
           add_weight(graph, "filter", CLEAT_SHAPE(CHANNELS, 3, 3, 1), 0, 0.5F, &filter) ||
           cleat_graph_conv2d(graph, &CLEAT_CONV2D(.padding = CLEAT_PAD_SAME), x, filter,
                              CLEAT_NO_VALUE, &x) ||
           add_batch_norm(graph, training, &x) ||
           cleat_graph_activation(graph, &CLEAT_ACTIVATION(.activation = CLEAT_RELU), x, &x) ||
           cleat_graph_pool2d(graph, &CLEAT_POOL2D(.window = {2, 2}), x, &x) ||
           cleat_graph_reshape(graph, &CLEAT_RESHAPE(.shape = CLEAT_SHAPE(BATCH, -1)), x, &x) ||
           (training && add_dropout(graph, &x)) ||
           add_weight(graph, "dense", CLEAT_SHAPE(FEATURES, CLASSES), 0, 0.05F, &matrix) ||
           cleat_graph_gemm(graph, NULL, x, matrix, CLEAT_NO_VALUE, CLEAT_NO_VALUE, &x) ||
           cleat_graph_output(graph, x, NULL) ||
           cleat_graph_loss(graph, &CLEAT_LOSS(.from_logits = true), x, classes, CLEAT_NO_VALUE,
                            loss);
}

// The two plans share the trainer's variables, since their states have the same names.
static bool compile(cleat_trainer *trainer, bool training, cleat_plan **plan) {
    cleat_graph *graph = NULL;
    cleat_step_desc step = CLEAT_STEP(.evaluate = !training);
    bool failed = cleat_graph_create(&graph) || add_network(graph, training, &step.loss) ||
                  cleat_trainer_compile(trainer, graph, &step, plan);
    cleat_graph_destroy(graph);
    return failed;
}

// ---- Training ----

static bool start_step(cleat_trainer *trainer, cleat_plan *plan, int64_t number, batch *data) {
    make_batch(number, data);
    return cleat_trainer_start_step(trainer, plan, (const void *[]){data->pictures, data->classes});
}

// Each step starts before the last has finished, so its batch is made and uploaded meanwhile.
static bool train_epoch(cleat_trainer *trainer, cleat_plan *plan, float *mean_loss) {
    static batch data;
    for (int i = 0; i <= EPOCH_STEPS; i++) {
        float loss = 0;
        if ((i < EPOCH_STEPS && start_step(trainer, plan, cleat_trainer_steps(trainer), &data)) ||
            (i > 0 && cleat_trainer_finish_step(trainer, &loss, NULL)))
            return true;
        *mean_loss += loss / EPOCH_STEPS;
    }
    return false;
}

// No training batch has a negative number.
static bool test(cleat_trainer *trainer, cleat_plan *plan, float *accuracy) {
    static batch data;
    for (int number = -TEST_BATCHES; number < 0; number++) {
        float logits[BATCH][CLASSES];
        if (start_step(trainer, plan, number, &data) ||
            cleat_trainer_finish_step(trainer, NULL, (void *[]){logits}))
            return true;
        for (int i = 0; i < BATCH; i++) {
            int best = 0;
            for (int other = 1; other < CLASSES; other++)
                best = logits[i][other] > logits[i][best] ? other : best;
            *accuracy += best == data.classes[i] ? 1.0F / (BATCH * TEST_BATCHES) : 0;
        }
    }
    return false;
}

static bool exists(const char *path) {
    FILE *file = fopen(path, "rb");
    return file && fclose(file) == 0;
}

int main(int count, char **arguments) {
    char *rest = "";
    long epochs = count == 3 ? strtol(arguments[2], &rest, 10) : 5;
    if (count < 2 || count > 3 || arguments[1][0] == '-' || *rest || epochs < 1) {
        fprintf(stderr, "usage: example-train CHECKPOINT [EPOCHS]\n");
        return 2;
    }
    const char *path = arguments[1];
    cleat_trainer_desc adam =
        CLEAT_TRAINER(.optimiser = CLEAT_ADAM, .learning_rate = &(double){0.003});
    cleat_context *context = NULL;
    cleat_trainer *trainer = NULL;
    cleat_plan *training = NULL, *testing = NULL;
    bool failed = cleat_context_create(NULL, &context) ||
                  cleat_trainer_create(context, &adam, &trainer) ||
                  compile(trainer, true, &training) || compile(trainer, false, &testing) ||
                  (exists(path) && cleat_trainer_load(trainer, path, NULL));
    for (int64_t done = cleat_trainer_steps(trainer) / EPOCH_STEPS; !failed && done < epochs;
         done++) {
        float loss = 0, accuracy = 0;
        failed = train_epoch(trainer, training, &loss) || test(trainer, testing, &accuracy) ||
                 cleat_trainer_save(trainer, path, NULL);
        if (!failed)
            printf("epoch %lld: loss %.4f, test accuracy %.3f\n", (long long)done + 1, loss,
                   accuracy);
    }
    if (failed)
        fprintf(stderr, "%s\n", cleat_last_error());

    cleat_plan_destroy(testing);
    cleat_plan_destroy(training);
    cleat_trainer_destroy(trainer);
    cleat_context_destroy(context);
    return failed;
}
