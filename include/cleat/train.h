// Training. Gradients and losses are nodes of a graph, so a step is one plan, which stays on the
// device. A trainer holds the weights and the optimiser's state for any number of such plans: one
// for each batch size, say, and one to validate with.
#ifndef CLEAT_TRAIN_H
#define CLEAT_TRAIN_H

#include <cleat/graph.h>
#include <cleat/tune.h>

// ---- Gradients ----

// Adds the gradient of `output` with respect to each of `count` values. `output_gradient` has the
// output's shape; CLEAT_NO_VALUE stands for ones. Gradients are float32, and flow only through
// floating-point values, which the output and `values` must be. A value that the output does not
// depend on gets zeros. A call that fails leaves the graph as it was.
CLEAT_API cleat_status cleat_graph_gradients(cleat_graph *graph, cleat_value output,
                                             cleat_value output_gradient, const cleat_value *values,
                                             int count, cleat_value *gradients);

// The same value, through which no gradient flows.
CLEAT_API cleat_status cleat_graph_stop_gradient(cleat_graph *graph, cleat_value input,
                                                 cleat_value *output);

// ---- Weights ----

typedef struct cleat_weight_desc {
    size_t struct_size;
    bool frozen; // The optimiser leaves it alone. One that never changes is faster as a constant.
    bool undecayed; // The optimiser's weight decay leaves it alone.
    float l1, l2;   // Unless it is frozen, the loss gains l1 * sum(|w|) + l2 * sum(w * w).
} cleat_weight_desc;
#define CLEAT_WEIGHT(...) CLEAT_DESCRIPTOR(cleat_weight_desc, __VA_ARGS__)

// Adds a float32 state (see cleat_graph_state) for a trainer to train. It needs a name that no
// other state of the graph has. `desc` may be NULL.
CLEAT_API cleat_status cleat_graph_weight(cleat_graph *graph, const cleat_tensor_desc *tensor,
                                          const cleat_weight_desc *desc, cleat_value *weight);

// Adds an int32 scalar state that starts at 0, and grows by 1 with each run: dropout's `counter`.
CLEAT_API cleat_status cleat_graph_counter(cleat_graph *graph, const char *name,
                                           cleat_value *counter);

// ---- Losses ----

// Each is as Keras defines it, over the last axis of the predictions.
typedef enum cleat_loss {
    CLEAT_SPARSE_CROSS_ENTROPY = 0, // The targets are class numbers, in place of the last axis.
    CLEAT_CROSS_ENTROPY = 1,
    CLEAT_BINARY_CROSS_ENTROPY = 2,
    CLEAT_SQUARED_ERROR = 3,
    CLEAT_ABSOLUTE_ERROR = 4,
} cleat_loss;

// What becomes of the weighted losses of a batch.
typedef enum cleat_loss_reduction {
    CLEAT_LOSS_MEAN = 0, // Their sum over their count.
    CLEAT_LOSS_SUM = 1,
    CLEAT_LOSS_WEIGHTED_MEAN = 2, // Their sum over that of `weights`, or 0 if that is 0.
    CLEAT_LOSS_EACH = 3,
} cleat_loss_reduction;

typedef struct cleat_loss_desc {
    size_t struct_size;
    const char *name;
    cleat_loss loss;
    // Otherwise a cross-entropy takes probabilities. If those come straight from a softmax, or for
    // the binary one from a sigmoid, it reads that operator's input, and so loses no precision.
    bool from_logits;
    float label_smoothing; // For the cross-entropies.
    cleat_loss_reduction reduction;
} cleat_loss_desc;
#define CLEAT_LOSS(...) CLEAT_DESCRIPTOR(cleat_loss_desc, __VA_ARGS__)

// The targets have any type, and may leave out a last axis of 1. `weights` is CLEAT_NO_VALUE, or
// broadcasts to the predictions' shape without its last axis. A class number that is out of range,
// or not whole, makes the run fail with CLEAT_ERROR_RANGE; its row has no loss and no gradient.
CLEAT_API cleat_status cleat_graph_loss(cleat_graph *graph, const cleat_loss_desc *desc,
                                        cleat_value predictions, cleat_value targets,
                                        cleat_value weights, cleat_value *loss);

// ---- Trainers ----

// Each is as Keras defines it. AdamW is Adam with a `weight_decay`.
typedef enum cleat_optimiser {
    CLEAT_SGD = 0,
    CLEAT_RMSPROP = 1,
    CLEAT_ADAM = 2,
} cleat_optimiser;

typedef enum cleat_clipping {
    CLEAT_CLIP_NOTHING = 0,
    CLEAT_CLIP_VALUE = 1,       // Each element of a gradient.
    CLEAT_CLIP_NORM = 2,        // Each weight's gradient by its own norm.
    CLEAT_CLIP_GLOBAL_NORM = 3, // All gradients by their joint norm.
} cleat_clipping;

// Where 0 is a value in its own right, a field points to its number. Another optimiser's field is
// refused.
typedef struct cleat_trainer_desc {
    size_t struct_size;
    cleat_optimiser optimiser;
    const double *learning_rate; // Default: 0.01 for SGD, else 0.001.
    double weight_decay;   // Each step first takes this, times the learning rate, off a weight.
    double momentum;       // SGD and RMSprop.
    bool nesterov;         // SGD.
    bool centred;          // RMSprop.
    bool amsgrad;          // Adam.
    const double *rho;     // RMSprop. Default: 0.9.
    const double *beta_1;  // Adam. Default: 0.9.
    const double *beta_2;  // Adam. Default: 0.999.
    const double *epsilon; // RMSprop and Adam. Default: 1e-7.
    cleat_clipping clipping;
    double clip; // The limit.
} cleat_trainer_desc;
#define CLEAT_TRAINER(...) CLEAT_DESCRIPTOR(cleat_trainer_desc, __VA_ARGS__)

typedef struct cleat_trainer cleat_trainer;

// Its plans compute in float32, whatever the context's precision. They and the trainer may be
// destroyed in any order.
CLEAT_API cleat_status cleat_trainer_create(cleat_context *context, const cleat_trainer_desc *desc,
                                            cleat_trainer **trainer);
CLEAT_API void cleat_trainer_destroy(cleat_trainer *trainer);

typedef struct cleat_step_desc {
    size_t struct_size;
    // A float32 scalar, to which the weights' penalties are added, or CLEAT_NO_VALUE.
    cleat_value loss;
    bool evaluate; // The optimiser does not run. It is implied without a loss.
} cleat_step_desc;
#define CLEAT_STEP(...) CLEAT_DESCRIPTOR(cleat_step_desc, __VA_ARGS__)

// Compiles one step. The plan has the graph's inputs and outputs. Its states, which all need names,
// are the trainer's *variables* of those names; one that the trainer lacks is added, with the
// graph's first value. The graph is not changed. If the step does not fit the device,
// CLEAT_ERROR_DEVICE_MEMORY comes with a batch size that does, where the batch is the first axis of
// the first input.
//
// cleat_plan_run, cleat_plan_run_host and cleat_plan_profile each take one step with the plan, but
// neither give nor check its loss. cleat_plan_reset refuses it.
CLEAT_API cleat_status cleat_trainer_compile(cleat_trainer *trainer, const cleat_graph *graph,
                                             const cleat_step_desc *desc, cleat_plan **plan);

// As cleat_graph_tune, for the layers of that step, gradients included. No variable changes.
CLEAT_API cleat_status cleat_trainer_tune(cleat_trainer *trainer, const cleat_graph *graph,
                                          const cleat_step_desc *desc,
                                          const cleat_tune_desc *tuning,
                                          cleat_tune_progress *result);

#define CLEAT_STEPS_IN_FLIGHT 2

// Copies a batch from dense host arrays, and starts a step on it without waiting: so one batch
// uploads while the last computes. At most CLEAT_STEPS_IN_FLIGHT may be unfinished.
CLEAT_API cleat_status cleat_trainer_start_step(cleat_trainer *trainer, cleat_plan *plan,
                                                const void *const *inputs);
// Waits for the oldest unfinished step, and gives its loss and its plan's outputs. `loss`,
// `outputs` and any output may be NULL. A loss that is not finite gives CLEAT_ERROR_RANGE, along
// with those results. Unless that was an evaluation, the trainer then refuses to train or to save,
// until a checkpoint is loaded. So it does after the device has failed during a step.
CLEAT_API cleat_status cleat_trainer_finish_step(cleat_trainer *trainer, float *loss,
                                                 void *const *outputs);

// It serves the steps that start later.
CLEAT_API cleat_status cleat_trainer_set_learning_rate(cleat_trainer *trainer, double rate);
CLEAT_API double cleat_trainer_learning_rate(const cleat_trainer *trainer);
// How many steps the optimiser has begun.
CLEAT_API int64_t cleat_trainer_steps(const cleat_trainer *trainer);
CLEAT_API cleat_status cleat_trainer_set_steps(cleat_trainer *trainer, int64_t steps);

// The variables are the states of the trainer's plans, and the optimiser's for each weight. Those
// are named after the weight: "NAME/momentum", "NAME/velocity", "NAME/average_gradient" and
// "NAME/velocity_hat", as the optimiser needs them. An index out of range gives NULL.
CLEAT_API int cleat_trainer_variable_count(const cleat_trainer *trainer);
CLEAT_API const cleat_tensor_desc *cleat_trainer_variable(const cleat_trainer *trainer, int index);
// These follow all steps that have been started.
CLEAT_API cleat_status cleat_trainer_read(cleat_trainer *trainer, const char *name, void *data,
                                          size_t bytes);
CLEAT_API cleat_status cleat_trainer_write(cleat_trainer *trainer, const char *name,
                                           const void *data, size_t bytes);

// ---- Checkpoints ----

// Writes every variable, the step count and the learning rate to a safetensors file, which
// replaces `path` only once it is whole. `note` is NULL, or UTF-8 text to keep with them, such as
// the place in the data. No step may be unfinished. A variable that is not finite gives
// CLEAT_ERROR_RANGE.
CLEAT_API cleat_status cleat_trainer_save(cleat_trainer *trainer, const char *path,
                                          const char *note);
// Reads them back, after the steps are compiled. A file that is damaged, does not match or is of a
// later version gives CLEAT_ERROR_FILE, and changes nothing. `note` may be NULL; its text lasts
// until the next load.
CLEAT_API cleat_status cleat_trainer_load(cleat_trainer *trainer, const char *path,
                                          const char **note);

#endif
