#include "base/half.h"
#include "graph/check.h"
#include "kernel_sources.h"

enum { COUNT = 8 };

static cleat_status plan_negation(cleat_context *context, cleat_graph *graph, cleat_plan **plan) {
    cleat_value value;
    CT_TRY(cleat_graph_input(
        graph, &CLEAT_TENSOR(.dtype = CLEAT_FLOAT16, .shape = CLEAT_SHAPE(COUNT)), &value));
    CT_TRY(cleat_graph_unary(graph, &CLEAT_UNARY(.op = CLEAT_NEGATE), value, &value));
    graph->values.items[value].desc.dtype = CLEAT_FLOAT16;
    CT_TRY(cleat_graph_output(graph, value, NULL));
    ct_target target = ct_target_of(context);
    target.family.tuned = false;
    return ct_plan_create(context, &target, graph, plan);
}

static cleat_status negates(cleat_context *context, bool *right) {
    uint16_t input[COUNT], output[COUNT];
    for (int i = 0; i < COUNT; i++)
        input[i] = ct_half_of_float(1.25f * (float)i - 4);
    cleat_graph *graph;
    cleat_plan *plan = NULL;
    CT_TRY(cleat_graph_create(&graph));
    cleat_status status = plan_negation(context, graph, &plan);
    if (status == CLEAT_OK)
        status = cleat_plan_run_host(plan, (const void *[]){input}, (void *[]){output});
    *right = status == CLEAT_OK;
    for (int i = 0; i < COUNT && *right; i++)
        *right = output[i] == (input[i] ^ 0x8000);
    cleat_plan_destroy(plan);
    cleat_graph_destroy(graph);
    return status;
}

static cleat_status judge(cleat_context *context, ct_program_verdict *verdict) {
    CT_TRY(ct_queue_wait_after(context, CLEAT_OK));
    bool right = false;
    ct_faults faults = ct_set_faults_aside(context);
    cleat_status status = negates(context, &right);
    ct_restore_faults(context, &faults);
    if (status != CLEAT_OK && status != CLEAT_ERROR_COMPILER)
        return status;
    if (!right)
        verdict->failure = status == CLEAT_OK ? "gives wrong results" : "does not build";
    return ct_keep_verdict(context, verdict, status == CLEAT_OK);
}

cleat_status ct_check_halves(cleat_context *context) {
    if (context->precision != CLEAT_PRECISION_F16 || !context->checks_variants)
        return CLEAT_OK;
    ct_program_verdict verdict = {"halves", ct_source_hash(&ct_elementwise_source), NULL};
    if (!ct_find_verdict(context, &verdict))
        CT_TRY(judge(context, &verdict));
    if (verdict.failure) {
        context->precision = CLEAT_PRECISION_F32;
        ct_log(CLEAT_LOG_WARNING, "a kernel on halves %s on %s, so Cleat runs in fp32",
               verdict.failure, context->device.info.name);
    }
    return CLEAT_OK;
}
