#include "delegate/partition.h"

#include "base/plugin.h"
#include "base/shape.h"
#include "base/system.h"

#include <string.h>

typedef struct partition {
    ct_arena arena;
    ct_engine *engine;
    ct_subgraph *subgraph;
    ct_excerpt excerpt;
    cleat_plan *plan;
    cleat_shape *input_shapes;
    const void **input_arrays;
    void **output_arrays;
} partition;

int ct_answer_tflite(ct_abi_context *context, cleat_status status) {
    if (status == CLEAT_OK)
        return CT_ABI_OK;
    context->report_error(context, "Cleat delegate: %s", cleat_last_error());
    return CT_ABI_ERROR;
}

// ---- Planning ----

// A plan has complex numbers as pairs of floats, along a last axis that TFLite does not count.
static int rank_in_tflite(const ct_abi_tensor *tensor, const cleat_tensor_desc *port) {
    return port->shape.rank - (tensor->type == CT_ABI_COMPLEX64);
}

static bool has_shape(const ct_abi_tensor *tensor, const cleat_tensor_desc *port) {
    int rank = rank_in_tflite(tensor, port);
    return tensor->shape && tensor->shape->count == rank &&
           memcmp(tensor->shape->items, port->shape.dims, (size_t)rank * sizeof(int)) == 0;
}

static bool plan_fits(const ct_abi_context *context, const partition *self) {
    ct_tflite_ints inputs = self->excerpt.network.inputs;
    bool fits = self->plan != NULL;
    for (int i = 0; fits && i < inputs.count; i++)
        fits = has_shape(&context->tensors[inputs.items[i]], cleat_plan_input(self->plan, i));
    return fits;
}

static cleat_status read_input_shapes(const ct_abi_context *context, partition *self) {
    const ct_tflite_network *network = &self->excerpt.network;
    for (int i = 0; i < network->inputs.count; i++) {
        int index = network->inputs.items[i];
        const ct_abi_ints *given = context->tensors[index].shape;
        cleat_shape *shape = &self->input_shapes[i];
        shape->rank = given ? given->count : 0;
        if (shape->rank > CLEAT_MAX_RANK)
            return CT_FAIL(CLEAT_ERROR_UNSUPPORTED,
                           "tensor \"%s\" now has %d axes, and Cleat takes at most %d: run this "
                           "shape without the delegate",
                           network->tensors[index].name, shape->rank, CLEAT_MAX_RANK);
        for (int axis = 0; axis < shape->rank; axis++)
            shape->dims[axis] = given->items[axis];
    }
    return CLEAT_OK;
}

// The old plan goes last, so that the new one can share its kernels and constants.
static cleat_status replan(const ct_abi_context *context, cleat_context *device, partition *self) {
    CT_TRY(read_input_shapes(context, self));
    cleat_plan *plan;
    CT_TRY(ct_compile_network(device, &self->excerpt.network, self->input_shapes, &plan));
    cleat_plan_destroy(self->plan);
    self->plan = plan;
    return CLEAT_OK;
}

static cleat_status resize(ct_abi_context *context, ct_abi_tensor *tensor,
                           const cleat_tensor_desc *desc) {
    int rank = rank_in_tflite(tensor, desc);
    size_t bytes = (size_t)rank * sizeof(int);
    ct_abi_ints *shape = ct_allocate_for_host(sizeof *shape + bytes);
    if (!shape)
        return CT_NO_MEMORY();
    shape->count = rank;
    memcpy(shape->items, desc->shape.dims, bytes);
    if (context->resize_tensor(context, tensor, shape) != CT_ABI_OK)
        return CT_INVALID("TFLite cannot give tensor \"%s\" the shape %s", desc->name,
                          CT_SHAPE_TEXT(&desc->shape));
    return CLEAT_OK;
}

static bool holds(const ct_abi_tensor *tensor, const cleat_tensor_desc *desc) {
    return has_shape(tensor, desc) && tensor->bytes == ct_dense_bytes(desc);
}

static bool has_placeholders(const partition *self) {
    const ct_tflite_network *network = &self->excerpt.network;
    for (int i = 0; i < network->inputs.count; i++) {
        cleat_shape declared =
            ct_tflite_describe(&network->tensors[network->inputs.items[i]]).shape;
        if (!ct_same_shape(&declared, &self->input_shapes[i]))
            return false;
    }
    return ct_has_open_size(network, network->inputs);
}

// Once a run has begun, only dynamic tensors can change. TFLite may have freed those.
static cleat_status fit_to_inputs(ct_abi_context *context, cleat_context *device, partition *self,
                                  bool running) {
    cleat_status status = plan_fits(context, self) ? CLEAT_OK : replan(context, device, self);
    // Applications often allocate before their first resize, so only a run objects to these shapes.
    if (status == CLEAT_ERROR_ARGUMENT && !running && has_placeholders(self))
        return CLEAT_OK;
    CT_TRY(status);
    ct_tflite_ints outputs = self->excerpt.network.outputs;
    for (int i = 0; i < outputs.count; i++) {
        ct_abi_tensor *tensor = &context->tensors[outputs.items[i]];
        const cleat_tensor_desc *desc = cleat_plan_output(self->plan, i);
        if (tensor->allocation_kind == CT_ABI_DYNAMIC || (!running && !holds(tensor, desc)))
            CT_TRY(resize(context, tensor, desc));
    }
    return CLEAT_OK;
}

// ---- Running ----

static cleat_status check_array(const ct_abi_tensor *tensor, const cleat_tensor_desc *desc) {
    if (holds(tensor, desc))
        return CLEAT_OK;
    return CT_INVALID("tensor \"%s\" is not the %s %s that the plan needs: allocate the "
                      "interpreter's tensors again",
                      desc->name, cleat_dtype_name(desc->dtype), CT_SHAPE_TEXT(&desc->shape));
}

static cleat_status run(const ct_abi_context *context, partition *self) {
    const ct_tflite_network *network = &self->excerpt.network;
    for (int i = 0; i < network->inputs.count; i++) {
        const ct_abi_tensor *tensor = &context->tensors[network->inputs.items[i]];
        CT_TRY(check_array(tensor, cleat_plan_input(self->plan, i)));
        self->input_arrays[i] = tensor->data;
    }
    for (int i = 0; i < network->outputs.count; i++) {
        const ct_abi_tensor *tensor = &context->tensors[network->outputs.items[i]];
        CT_TRY(check_array(tensor, cleat_plan_output(self->plan, i)));
        self->output_arrays[i] = tensor->data;
    }
    return cleat_plan_run_host(self->plan, self->input_arrays, self->output_arrays);
}

// ---- What TFLite calls ----

static int serve(ct_abi_context *context, partition *self, bool running) {
    if (!self)
        return ct_answer_tflite(context, CT_NO_MEMORY());
    // It may do nothing but fold constants, of which the other partitions have their own copies.
    if (self->excerpt.network.outputs.count == 0)
        return CT_ABI_OK;
    cleat_status status = fit_to_inputs(context, ct_engine_enter(self->engine), self, running);
    if (status == CLEAT_OK && running)
        status = run(context, self);
    ct_engine_leave(self->engine);
    return ct_answer_tflite(context, status);
}

static int prepare(ct_abi_context *context, ct_abi_node *node) {
    return serve(context, node->user_data, false);
}

static int invoke(ct_abi_context *context, ct_abi_node *node) {
    return serve(context, node->user_data, true);
}

// TFLite creates the partitions while it replaces nodes, and has no argument for these.
static CT_THREAD_LOCAL ct_engine *installing_engine;
static CT_THREAD_LOCAL ct_subgraph *installing_subgraph;
static CT_THREAD_LOCAL ct_trials *installing_trials;

static bool set_up(partition *self, const ct_abi_partition *parameters) {
    if (ct_subgraph_excerpt(self->subgraph, parameters, &self->arena, &self->excerpt) != CLEAT_OK)
        return false;
    const ct_tflite_network *network = &self->excerpt.network;
    self->input_shapes = CT_NEW(&self->arena, cleat_shape, network->inputs.count);
    self->input_arrays = CT_NEW(&self->arena, const void *, network->inputs.count);
    self->output_arrays = CT_NEW(&self->arena, void *, network->outputs.count);
    return self->input_shapes && self->input_arrays && self->output_arrays;
}

// It cannot report a failure, so preparing does.
static void *create(ct_abi_context *context, const char *parameters, size_t size) {
    (void)context;
    (void)size;
    partition *self = ct_allocate_owner(sizeof *self);
    if (!self)
        return NULL;
    self->engine = installing_engine;
    self->subgraph = installing_subgraph;
    if (!set_up(self, (const void *)parameters)) {
        ct_arena_free(&self->arena);
        return NULL;
    }
    self->plan = ct_trials_take(installing_trials, &self->excerpt);
    ct_engine_retain(self->engine);
    self->subgraph->references++;
    return self;
}

static void destroy(ct_abi_context *context, void *user_data) {
    (void)context;
    partition *self = user_data;
    if (!self)
        return;
    ct_engine_enter(self->engine);
    cleat_plan_destroy(self->plan);
    ct_engine_release(self->engine);
    ct_subgraph_release(self->subgraph);
    ct_arena_free(&self->arena);
}

cleat_status ct_partitions_install(ct_abi_context *context, const ct_release *release,
                                   TfLiteDelegate *delegate, ct_engine *engine,
                                   ct_subgraph *subgraph, ct_trials *trials,
                                   const ct_abi_ints *nodes) {
    static const ct_abi_registration kernel = {.create = create,
                                               .destroy = destroy,
                                               .prepare = prepare,
                                               .invoke = invoke,
                                               .code = CT_TFLITE_DELEGATE,
                                               .name = "Cleat",
                                               .version = 1};
    installing_engine = engine;
    installing_subgraph = subgraph;
    installing_trials = trials;
    int answer = ct_release_replace_nodes(release, context, &kernel, nodes, delegate);
    return answer == CT_ABI_OK ? CLEAT_OK : CT_INVALID("TFLite cannot replace the claimed nodes");
}
