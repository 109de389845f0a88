// Small networks of one input and one output, with known results. The tests share these few, since
// each further kernel costs a compilation. A workload lasts until the test ends.
#ifndef TESTS_DEVICE_WORKLOAD_H
#define TESTS_DEVICE_WORKLOAD_H

#include "device/rig.h"

typedef struct workload {
    network *net;
    float *input, *output;
    size_t input_bytes, output_bytes;
} workload;

// A matrix product with constant weights, and with factors that are no whole numbers.
workload *workload_product(void);
// The same, with more rows than its 70.
workload *workload_tall_product(int rows);
// A convolution, a depthwise one, pooling and a softmax.
workload *workload_layers(void);

cleat_plan *workload_plan(const workload *work, cleat_context *context);
// Runs from and to the workload's own arrays. These two assert nothing, so any thread may call
// them.
cleat_status workload_run(workload *work, cleat_plan *plan);
bool workload_is_right(const workload *work);

// Compiles and runs. The result must be right unless the status tells of a failure.
cleat_status workload_attempt(workload *work, cleat_context *context);

// A plan of that many launches, each the softmax of `width` floats.
cleat_plan *workload_softmax_chain(cleat_context *context, int layers, int width);

// Device tensors for cleat_plan_run. The input is filled in.
typedef struct workload_tensors {
    cleat_tensor *input, *output;
} workload_tensors;
workload_tensors workload_tensors_create(workload *work, cleat_context *context);
void workload_tensors_destroy(workload_tensors *tensors);
void workload_check_output(workload *work, const cleat_tensor *output);

#endif
