// A compiled graph, and the stages that make one.
#ifndef CT_GRAPH_PLAN_H
#define CT_GRAPH_PLAN_H

#include "cl/tensor.h"
#include "graph/graph.h"
#include "graph/resident.h"

typedef struct ct_plan_port {
    cleat_tensor_desc desc;
    bool may_be_output; // For an input: a run may write its result over it.
    bool idle;          // The output of a state that is never updated.
    uint64_t bound;     // The serial of the tensor that the kernels' arguments now point to.
} ct_plan_port;

typedef struct ct_layer {
    cleat_layer_info info;
    int first_launch;
    const ct_view *inputs; // One for each of its node's.
    ct_view output;
} ct_layer;

// A device buffer that holds blocks of one kind.
typedef struct ct_pool {
    ct_block_kind kind;
    int64_t bytes; // That this plan uses.
    cl_mem buffer;
    ct_store *store; // It owns the buffer, once that is full of constants.
} ct_pool;

// A kernel's buffer argument that points into an input or output. Its offset is the next argument.
typedef struct ct_binding {
    int port, step, argument;
} ct_binding;

// A state's memory. A run that updates it writes the spare tensor, and the two then change places.
typedef struct ct_variable {
    cleat_tensor *current, *spare;
} ct_variable;

typedef struct ct_plan_state {
    ct_variable *variable;
    ct_variable own; // Empty if the variable is a keeper's.
    const void *first;
} ct_plan_state;

// What lends a plan its states and its scratch memory, and has a say in each run: a trainer.
typedef struct ct_keeper {
    // Gives the scratch pools their buffers.
    cleat_status (*lend)(cleat_plan *plan);
    // Comes before a run, or with `rehearsal` before launches that must leave the states alone.
    cleat_status (*prepare)(cleat_plan *plan, bool rehearsal);
    // Comes first when the plan is destroyed, and takes the buffers back.
    void (*dismiss)(cleat_plan *plan);
} ct_keeper;

struct cleat_plan {
    ct_arena arena;
    cleat_context *context; // NULL while only memory is being planned.
    ct_schedule schedule;
    ct_plan_port *ports;         // In the order of ct_port_at.
    int input_count, port_count; // The caller's.
    int state_count;
    ct_plan_state *states;
    ct_keeper *keeper; // Or NULL.
    CT_LIST(ct_layer) layers;
    CT_LIST(ct_pool) pools;
    CT_LIST(ct_binding) bindings;
    CT_LIST(ct_launch) launches;
    cleat_tensor **host_tensors; // For cleat_plan_run_host: one for each port, once it is used.
    bool has_run, may_fault;
};

static inline int ct_all_ports(const cleat_plan *plan) {
    return plan->port_count + 2 * plan->state_count;
}

// Rewrites the graph in place, for ct_plan_create. With a NULL context, nothing runs on a device.
cleat_status ct_rewrite_for(cleat_context *context, const ct_target *target, cleat_graph *graph);

// A copy of the graph as compiling would rewrite it. It must be destroyed even after a failure.
cleat_status ct_rewrite(cleat_context *context, const cleat_graph *graph, cleat_graph **copy);

// Compiles a graph as it stands, with no rewriting. Each output must have a node of its own.
// With a NULL context, the plan has a schedule and pools but nothing on a device.
cleat_status ct_plan_create(cleat_context *context, const ct_target *target,
                            const cleat_graph *graph, cleat_plan **plan);

// Gives each value a view. A reshape, and a part of a concatenation, share their result's memory
// where they can, and a slice its input's.
cleat_status ct_lay_out(cleat_plan *plan, const cleat_graph *graph, ct_view *views);

// Adds a node's steps, from the first of its candidates that the device can run.
cleat_status ct_lower(cleat_plan *plan, const cleat_graph *graph, const ct_node *node,
                      const ct_view *views);

// Gives kernels to the steps from `first_step` on, as those of the plan's next layer. A
// `group_size` other than 0 is for the steps that take any.
cleat_status ct_build_steps(cleat_plan *plan, int first_step, int group_size);

// Gives each block that a step uses its place in a pool.
cleat_status ct_place_blocks(cleat_plan *plan);

// Allocates the pools, uploads the constants, sets the kernels' arguments and lists the launches.
cleat_status ct_load(cleat_plan *plan);

// Sets the kernels' arguments again, once a pool has another buffer.
cleat_status ct_bind_pools(cleat_plan *plan);

// A run, but for the states' change of places. A rehearsal thus leaves them all as they were.
cleat_status ct_launch_plan(cleat_plan *plan, cleat_tensor *const *inputs,
                            cleat_tensor *const *outputs, bool rehearsal);

// Makes the tensors that the variable lacks. `first` is dense, or NULL for zeros.
cleat_status ct_complete_variable(cleat_context *context, const cleat_tensor_desc *desc,
                                  const void *first, bool updated, ct_variable *variable);
void ct_release_variable(ct_variable *variable);

// Makes the states' tensors, and gives them their first values.
cleat_status ct_load_states(cleat_plan *plan, const cleat_graph *graph);

// Points a kernel's buffer argument, and the offset after it, at memory whose block starts at
// `offset`.
cleat_status ct_bind_argument(cleat_plan *plan, const ct_step *step, int argument, cl_mem buffer,
                              int offset);

#endif
