// Timing with the host's clock: a plan's layers, and the device's limits.
#include "graph/measure.h"

#include "base/numbers.h"
#include "base/system.h"
#include "ops/peak.h"

#include <math.h>
#include <stdlib.h>

enum { SAMPLES = 7, MOST_REPEATS = 64 };

int ct_repeats_for(double seconds) {
    const double sample_seconds = 2e-3;
    return (int)fmin(ceil(sample_seconds / fmax(seconds, 1e-6)), MOST_REPEATS);
}

cleat_status ct_time_layer(cleat_plan *plan, const ct_layer *layer, int repeats, double *seconds) {
    const ct_launch *launches = plan->launches.items + layer->first_launch;
    double start = ct_seconds();
    for (int i = 0; i < repeats * layer->info.launch_count; i++)
        CT_TRY(ct_queue_launch(plan->context, &launches[i % layer->info.launch_count], false));
    CT_TRY(cleat_context_finish(plan->context));
    *seconds = (ct_seconds() - start) / repeats;
    return CLEAT_OK;
}

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

void ct_sort_samples(double *samples, int count) {
    qsort(samples, (size_t)count, sizeof *samples, compare_doubles);
}

// The samples come back in ascending order.
static cleat_status sample_layer(cleat_plan *plan, const ct_layer *layer, double samples[SAMPLES]) {
    CT_TRY(ct_time_layer(plan, layer, 1, samples));
    int repeats = ct_repeats_for(samples[0]);
    for (int i = 0; i < SAMPLES; i++)
        CT_TRY(ct_time_layer(plan, layer, repeats, &samples[i]));
    ct_sort_samples(samples, SAMPLES);
    return CLEAT_OK;
}

cleat_status cleat_plan_profile(cleat_plan *plan, cleat_tensor *const *inputs,
                                cleat_tensor *const *outputs, double *milliseconds) {
    CT_REQUIRE(plan);
    CT_REQUIRE(milliseconds);
    // Some drivers finish compiling a kernel at its first launch.
    CT_TRY(ct_launch_plan(plan, inputs, outputs, true));
    CT_TRY(cleat_context_finish(plan->context));
    for (int i = 0; i < plan->layers.count; i++) {
        double samples[SAMPLES];
        CT_TRY(sample_layer(plan, &plan->layers.items[i], samples));
        milliseconds[i] = samples[SAMPLES / 2] * 1e3;
    }
    if (plan->state_count == 0)
        return CLEAT_OK;
    return ct_queue_finish_after(plan->context, cleat_plan_run(plan, inputs, outputs));
}

// Raises `rate` to the best that a plan of one layer reaches, in billions of its flops or bytes a
// second, and gives its least time.
static cleat_status time_best(cleat_context *context, const ct_operator *op, const void *desc,
                              int elements, double *seconds, double *rate) {
    cleat_graph *graph = NULL;
    cleat_plan *plan = NULL;
    cleat_value input, output;
    ct_arena scratch = {0};
    float *data = CT_NEW(&scratch, float, elements);
    double samples[SAMPLES];
    cleat_status status = data ? cleat_graph_create(&graph) : CT_NO_MEMORY();
    if (status == CLEAT_OK)
        status = cleat_graph_input(graph, &CLEAT_TENSOR(.shape = CLEAT_SHAPE(elements)), &input);
    if (status == CLEAT_OK)
        status = ct_graph_add(graph, op, desc, &input, 1, &output);
    if (status == CLEAT_OK)
        status = cleat_graph_output(graph, output, NULL);
    if (status == CLEAT_OK)
        status = cleat_graph_compile(context, graph, &plan);
    if (status == CLEAT_OK)
        status = cleat_plan_run_host(plan, (const void *[]){data}, (void *[]){data});
    if (status == CLEAT_OK)
        status = sample_layer(plan, plan->layers.items, samples);
    if (status == CLEAT_OK) {
        const cleat_layer_info *layer = &plan->layers.items->info;
        *seconds = fmax(samples[0], 1e-9);
        *rate = fmax(*rate, (op == &ct_peak_op ? layer->flops : layer->bytes) / *seconds * 1e-9);
    }
    cleat_plan_destroy(plan);
    cleat_graph_destroy(graph);
    ct_arena_free(&scratch);
    return status;
}

// Scalar GPUs are fastest at one width and vector machines at another, so both are tried.
static cleat_status measure_arithmetic(cleat_context *context, double *gflops) {
    ct_target target = ct_target_of(context);
    int cells = target.compute_units * target.family.group_size * 32;
    int widths[] = {target.vector, 1};
    *gflops = 0;
    for (int i = 0; i < (target.family.cpu ? 1 : CT_COUNT(widths)); i++) {
        ct_peak_desc desc = {sizeof desc, "peak", widths[i], 1};
        for (double seconds = 0; seconds < 0.01 && desc.rounds < 1 << 24; desc.rounds *= 4)
            CT_TRY(time_best(context, &ct_peak_op, &desc, cells * widths[i], &seconds, gflops));
    }
    return CLEAT_OK;
}

static cleat_status measure_copy(cleat_context *context, double *gigabytes_per_second) {
    // Well beyond most caches, yet a small part of the device's memory.
    uint64_t bytes = CT_MIN(context->max_buffer_size, 128 << 20);
    if (context->device.info.global_memory)
        bytes = CT_MIN(bytes, context->device.info.global_memory / 8);
    double seconds;
    *gigabytes_per_second = 0;
    return time_best(context, &ct_activation_op, NULL, (int)CT_MAX(bytes / 64 * 16, 1), &seconds,
                     gigabytes_per_second);
}

cleat_status cleat_context_measure_peak(cleat_context *context, double *gflops,
                                        double *gigabytes_per_second) {
    CT_REQUIRE(context);
    // The limits are the device's, whichever kernels are forced on it.
    ct_family forced = context->family;
    char preferred = context->preferred[0];
    context->family = context->device.family;
    context->preferred[0] = '\0';
    cleat_status status = gflops ? measure_arithmetic(context, gflops) : CLEAT_OK;
    if (status == CLEAT_OK && gigabytes_per_second)
        status = measure_copy(context, gigabytes_per_second);
    context->family = forced;
    context->preferred[0] = preferred;
    return status;
}
