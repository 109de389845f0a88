// What the tests of trainers build their steps from. Any failure here fails the running test.
#ifndef TESTS_TRAIN_MODELS_H
#define TESTS_TRAIN_MODELS_H

#include "base/arena.h"
#include "support/context.h"

#include <cleat/train.h>

// As rig_start, but the kernels come from the usual cache and device.
void model_rig_start(void);

// Values with a variance of `scale` squared, which the name and the index decide.
float *model_values(ct_arena *arena, const char *name, int index, int count, float scale);

// A weight whose first values are model_values(name, 0). `desc` may be NULL.
cleat_value model_weight(cleat_graph *graph, const char *name, cleat_shape shape, float scale,
                         const cleat_weight_desc *desc);
cleat_value model_input(cleat_graph *graph, cleat_dtype dtype, cleat_shape shape);
cleat_value model_sum(cleat_graph *graph, cleat_value value);

// Classifiers whose inputs are float32 samples and int32 classes, and whose output is the logits.
// The CNN has batch norm and dropout. The other has three square dense layers.
enum { CNN_SIDE = 12, CNN_CLASSES = 4 };
cleat_graph *model_cnn(int batch, bool training, uint64_t seed, cleat_value *loss);
cleat_graph *model_dense(int batch, int width, cleat_value *loss);
// A batch that the number decides.
const void *const *model_batch(ct_arena *arena, const cleat_plan *plan, int number);

// Compiles the step, and destroys the graph.
cleat_plan *model_compile(cleat_trainer *trainer, cleat_graph *graph, cleat_step_desc desc);
// Starts and finishes a step, and gives its loss.
float model_step(cleat_trainer *trainer, cleat_plan *plan, const void *const *inputs);

// The bytes of all the variables, end to end.
typedef struct snapshot {
    char *bytes;
    size_t size;
} snapshot;
snapshot model_snapshot(ct_arena *arena, cleat_trainer *trainer);
bool same_snapshot(snapshot a, snapshot b);

#endif
