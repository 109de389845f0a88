// Devices with little memory, or little in one buffer.
#include "device/workload.h"

RIG_SUITE(memory);

static void imitate_memory(long total, long in_one_buffer) {
    rig_imitate(ct_format(&rig_arena,
                          "[{\"devices\": [{\"CL_DEVICE_GLOBAL_MEM_SIZE\": %ld, "
                          "\"CL_DEVICE_MAX_MEM_ALLOC_SIZE\": %ld}]}]",
                          total, in_one_buffer));
}

// The bytes that the last error gives after `words`.
static long figure_after(const char *words) {
    ASSERT_HAS(cleat_last_error(), words);
    return strtol(strstr(cleat_last_error(), words) + strlen(words), NULL, 10);
}

// Other programs leave too little for the weights, and then too little for the input and output.
static void assert_reported_and_freed(void) {
    static const long free_bytes[] = {1000, 15000, 30000};
    imitate_memory(1 << 30, 1 << 27);
    workload *work = workload_product();
    cleat_context *context = rig_context("generic");
    for (int i = 0; i < CT_COUNT(free_bytes); i++) {
        setenv("FAKECL_FREE_MEMORY", ct_format(&rig_arena, "%ld", free_bytes[i]), 1);
        ASSERT_FAILS(workload_attempt(work, context), CLEAT_ERROR_DEVICE_MEMORY, "out of memory");
        long needed = figure_after("buffers need ");
        cr_assert(needed > free_bytes[i] && needed < 40000, "%s", cleat_last_error());
        ASSERT_HAS(cleat_last_error(), "has 1073741824");
        cr_assert_eq(rig_count("memory"), 0);
    }
    unsetenv("FAKECL_FREE_MEMORY");
    ASSERT_OK(workload_attempt(work, context));
    cleat_context_destroy(context);
    cr_assert_eq(rig_count("references"), 0);
}

Test(memory, a_refused_buffer_gives_both_figures_and_all_is_freed) {
    assert_reported_and_freed();
}

Test(memory, so_does_one_that_fails_at_its_first_use) {
    setenv("FAKECL_LAZY_MEMORY", "1", 1);
    assert_reported_and_freed();
}

Test(memory, a_plan_beyond_the_device_is_refused_before_it_allocates) {
    imitate_memory(30000, 30000);
    cleat_context *context = rig_context("generic");
    ASSERT_FAILS(workload_attempt(workload_product(), context), CLEAT_ERROR_DEVICE_MEMORY,
                 "has 30000");
    cr_assert_gt(figure_after("needs "), 30000);
    cr_assert_eq(rig_count("clCreateBuffer"), 0);
    cleat_context_destroy(context);
}

// Three layers, each of which has `side` squared weights and moves its input along by one.
static cleat_status plan_rotations(cleat_context *context, int side, cleat_plan **plan) {
    float *matrix = CT_NEW(&rig_arena, float, side *side);
    for (int i = 0; i < side; i++)
        matrix[i * side + (i + 1) % side] = 1;
    cleat_graph *graph;
    cleat_value value, weights;
    ASSERT_OK(cleat_graph_create(&graph));
    ASSERT_OK(cleat_graph_input(graph, &CLEAT_TENSOR(.shape = CLEAT_SHAPE(1, side)), &value));
    for (int i = 0; i < 3; i++) {
        ASSERT_OK(cleat_graph_borrow_constant(
            graph, &CLEAT_TENSOR(.name = "dense", .shape = CLEAT_SHAPE(side, side), .data = matrix),
            &weights));
        ASSERT_OK(
            cleat_graph_gemm(graph, NULL, value, weights, CLEAT_NO_VALUE, CLEAT_NO_VALUE, &value));
    }
    ASSERT_OK(cleat_graph_output(graph, value, NULL));
    cleat_status status = cleat_graph_compile(context, graph, plan);
    cleat_graph_destroy(graph);
    return status;
}

Test(memory, weights_of_300_mib_spread_over_buffers_of_128) {
    enum { SIDE = 5120, TOO_LONG = 5800 };
    imitate_memory(1 << 30, 1 << 27);
    cleat_context *context = rig_context(NULL);
    cleat_plan *plan;
    ASSERT_FAILS(plan_rotations(context, TOO_LONG, &plan), CLEAT_ERROR_DEVICE_MEMORY, "\"dense\"");
    ASSERT_HAS(cleat_last_error(), "134217728");

    ASSERT_OK(plan_rotations(context, SIDE, &plan));
    static float input[SIDE], output[SIDE];
    for (int i = 0; i < SIDE; i++)
        input[i] = (float)i;
    ASSERT_OK(cleat_plan_run_host(plan, (const void *[]){input}, (void *[]){output}));
    for (int i = 0; i < SIDE; i++)
        cr_assert_eq(output[(i + 3) % SIDE], input[i]);
    cr_assert_geq(rig_count("most memory"), 300 << 20);
    cr_assert_eq(rig_count("broken rules"), 0);
    cleat_plan_destroy(plan);
    cleat_context_destroy(context);
}
