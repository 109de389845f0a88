// Plans: a primitive or a graph, compiled for one context and ready to run many times.
//
// Making a plan checks the operands, picks kernels, compiles them, packs the constants and
// allocates all memory. Running it only enqueues a list of launches.
//
// The plans of a context share their kernels, and the constants that they pack in the same way. So
// to change an input's shape cheaply, make the new plan before destroying the old one.
#ifndef CLEAT_PLAN_H
#define CLEAT_PLAN_H

#include <cleat/tensor.h>

typedef struct cleat_plan cleat_plan;

CLEAT_API void cleat_plan_destroy(cleat_plan *plan);

// What a run takes and gives. The descriptions can go straight to cleat_tensor_create. An index
// out of range gives NULL.
CLEAT_API int cleat_plan_input_count(const cleat_plan *plan);
CLEAT_API int cleat_plan_output_count(const cleat_plan *plan);
CLEAT_API const cleat_tensor_desc *cleat_plan_input(const cleat_plan *plan, int index);
CLEAT_API const cleat_tensor_desc *cleat_plan_output(const cleat_plan *plan, int index);

// Enqueues one run and returns without waiting for it; cleat_tensor_read and cleat_context_finish
// wait. The arrays hold one tensor for each of the plan's inputs and outputs. Each must have the
// type, shape and row stride that the plan describes, and an offset that differs from the plan's
// by a multiple of 4. An output may overlap an input only where a primitive says so.
CLEAT_API cleat_status cleat_plan_run(cleat_plan *plan, cleat_tensor *const *inputs,
                                      cleat_tensor *const *outputs);

// Uploads dense host arrays, runs, downloads and waits. The first call allocates the device
// tensors that all later calls use.
CLEAT_API cleat_status cleat_plan_run_host(cleat_plan *plan, const void *const *inputs,
                                           void *const *outputs);

// Gives each of the plan's states (see cleat_graph_state) its first value again.
CLEAT_API cleat_status cleat_plan_reset(cleat_plan *plan);

// A layer is an operator with all that was fused into it. Operators that cost nothing at run time,
// such as a reshape, make no layer.
typedef struct cleat_layer_info {
    const char *name;
    const char *op;      // As "conv2d", or "conv2d+add+relu" after fusion.
    const char *variant; // The candidate in use, as "register_tile/6x16v8".
    // Every candidate that suits the layer in this family, best first.
    const char *const *candidates;
    int candidate_count;
    int launch_count; // After heavy launches are split.
    cleat_shape output_shape;
    double flops; // Two for each multiply-add, else one for each element worked on.
    double bytes; // Of the operands and the result, each counted once.
} cleat_layer_info;

CLEAT_API int cleat_plan_layer_count(const cleat_plan *plan);
CLEAT_API const cleat_layer_info *cleat_plan_layer(const cleat_plan *plan, int index);

// Times each layer by itself with the host's clock, and writes the median for layer i to
// milliseconds[i]. The tensors are as for cleat_plan_run, and states advance by one run.
CLEAT_API cleat_status cleat_plan_profile(cleat_plan *plan, cleat_tensor *const *inputs,
                                          cleat_tensor *const *outputs, double *milliseconds);

// Device memory, in bytes.
typedef struct cleat_memory_info {
    size_t struct_size;
    uint64_t weights;        // Constants, as packed, with those that other plans share.
    uint64_t scratch;        // States, and intermediate results, which share memory by lifetime.
    uint64_t inputs_outputs; // The tensors that a run is given.
    uint64_t largest_buffer; // Of all three kinds.
    uint64_t buffer_count;   // For weights and scratch.
} cleat_memory_info;
#define CLEAT_MEMORY_INFO() CLEAT_DESCRIPTOR(cleat_memory_info, .weights = 0)

// Fills in `memory`, which starts as CLEAT_MEMORY_INFO().
CLEAT_API cleat_status cleat_plan_memory(const cleat_plan *plan, cleat_memory_info *memory);

#endif
