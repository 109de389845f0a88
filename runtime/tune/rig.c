#include "tune/rig.h"

#include "graph/sample.h"
#include "ops/filter_gradient.h"
#include "ops/separable.h"

#include <math.h>

// The node's operands become the constants and inputs of a graph of its own.
static cleat_status isolate(ct_rig *rig, const cleat_graph *graph, const ct_node *node) {
    CT_TRY(cleat_graph_create(&rig->graph));
    ct_node copy = *node;
    copy.inputs = CT_NEW(&rig->arena, cleat_value, node->input_count);
    if (!copy.inputs)
        return CT_NO_MEMORY();
    for (int i = 0; i < node->input_count; i++) {
        const cleat_tensor_desc *desc = cleat_graph_value(graph, node->inputs[i]);
        if (desc && ct_is_fixed(graph, node->inputs[i]))
            CT_TRY(cleat_graph_borrow_constant(rig->graph, desc, &copy.inputs[i]));
        else if (desc)
            CT_TRY(cleat_graph_input(rig->graph, desc, &copy.inputs[i]));
    }
    copy.output = ct_graph_add_value(rig->graph, CT_COMPUTED, node->name,
                                     ct_type_of_value(graph, node->output),
                                     ct_shape_of(graph, node->output), NULL);
    ct_node *added = copy.output ? CT_APPEND(&rig->graph->arena, &rig->graph->nodes) : NULL;
    if (!added)
        return CT_NO_MEMORY();
    *added = copy;
    return cleat_graph_output(rig->graph, copy.output, NULL);
}

static cleat_status create_input(ct_rig *rig, cleat_tensor_desc desc, uint32_t *seed,
                                 cleat_tensor **tensor) {
    int count = ct_elements(&desc.shape);
    float *values = CT_NEW(&rig->arena, float, count);
    void *data = ct_allocate(&rig->arena, (size_t)count, cleat_dtype_size(desc.dtype));
    if (!values || !data)
        return CT_NO_MEMORY();
    ct_draw_values(ct_type_of(&desc), seed, count, values);
    CT_TRY(cleat_array_from_floats(&desc, values, data));
    desc.data = data;
    return cleat_tensor_create(rig->context, &desc, tensor);
}

// The output starts as `filler` bytes, so that an element that is never written shows.
static cleat_status run(ct_rig *rig, cleat_plan *plan, int filler, float *values) {
    cleat_tensor *output = rig->tensors[rig->input_count];
    size_t bytes = (size_t)ct_dense_bytes(&output->desc);
    memset(rig->elements, filler, bytes);
    CT_TRY(cleat_tensor_write(output, rig->elements, bytes));
    CT_TRY(cleat_plan_run(plan, rig->tensors, &output));
    CT_TRY(cleat_tensor_read(output, rig->elements, bytes));
    return cleat_array_to_floats(&output->desc, rig->elements, values);
}

static double tolerance_of(const ct_rig *rig) {
    const cleat_tensor_desc *desc = &rig->tensors[rig->input_count]->desc;
    return ct_tolerance_of(ct_type_of(desc), rig->expected, ct_elements(&desc->shape),
                           rig->context->precision == CLEAT_PRECISION_F16 ? 5e-3 : 1e-4);
}

static cleat_status require_variety(const ct_rig *rig, int count) {
    double tolerance = tolerance_of(rig);
    for (int i = 1; i < count; i++)
        if (fabsf(rig->expected[i] - rig->expected[0]) > 2 * tolerance)
            return CLEAT_OK;
    return CT_FAIL(CLEAT_ERROR_RANGE, "its result on random inputs is constant");
}

cleat_status ct_rig_create(cleat_context *context, const cleat_graph *graph, const ct_node *node,
                           ct_rig *rig) {
    *rig = (ct_rig){.context = context, .target = ct_target_of(context)};
    rig->target.preferred = (ct_choice){.name = CT_DEFAULT_CHOICE};
    // A layer inside a graph must have the kernels and the default that it has there.
    rig->target.fixed_offsets = graph->values.items[node->inputs[0]].kind == CT_COMPUTED;
    CT_TRY(isolate(rig, graph, node));
    CT_TRY(ct_plan_create(context, &rig->target, rig->graph, &rig->incumbent));
    if (rig->incumbent->layers.count == 0)
        return CT_FAIL(CLEAT_ERROR_RANGE, "it launches nothing");
    const cleat_tensor_desc *output = cleat_plan_output(rig->incumbent, 0);
    int count = ct_elements(&output->shape);
    rig->input_count = cleat_plan_input_count(rig->incumbent);
    rig->tensors = CT_NEW(&rig->arena, cleat_tensor *, rig->input_count + 1);
    rig->elements = ct_allocate(&rig->arena, (size_t)count, cleat_dtype_size(output->dtype));
    rig->expected = CT_NEW(&rig->arena, float, count);
    rig->actual = CT_NEW(&rig->arena, float, count);
    if (!rig->tensors || !rig->elements || !rig->expected || !rig->actual)
        return CT_NO_MEMORY();
    uint32_t seed = 1;
    for (int i = 0; i < rig->input_count; i++)
        CT_TRY(create_input(rig, *cleat_plan_input(rig->incumbent, i), &seed, &rig->tensors[i]));
    CT_TRY(cleat_tensor_create(context, output, &rig->tensors[rig->input_count]));
    CT_TRY(run(rig, rig->incumbent, 0, rig->expected));
    return require_variety(rig, count);
}

void ct_rig_destroy(ct_rig *rig) {
    for (int i = 0; rig->tensors && i <= rig->input_count; i++)
        cleat_tensor_destroy(rig->tensors[i]);
    cleat_plan_destroy(rig->incumbent);
    cleat_graph_destroy(rig->graph);
    ct_arena_free(&rig->arena);
}

// These could take long to lose: a product's generic variant against any tile, and tiles of one
// column against the depthwise variant.
static bool is_hopeless(const ct_problem *problem, const ct_variant *usual,
                        const ct_variant *other) {
    const ct_operation *operation = problem->operation;
    if (other == usual)
        return false;
    if (!other->propose)
        return ct_sums_products(operation) || operation->op == &ct_separable_op;
    if (operation->op == &ct_filter_gradient_op)
        return ct_starts_with_name(usual->name, "depthwise") &&
               operation->as.conv.groups == ct_row_length(&problem->output.shape);
    return ct_is_product(operation) && usual->emit == ct_emit_depthwise &&
           ct_product_of(problem).columns == 1;
}

cleat_status ct_rig_list_candidates(const ct_rig *rig, ct_arena *arena, ct_candidates *list) {
    const ct_node *node = rig->graph->nodes.items;
    const ct_layer *layer = rig->incumbent->layers.items;
    ct_problem problem = {&node->operation, layer->inputs, node->input_count, layer->output};
    ct_list_candidates(&rig->incumbent->schedule, &problem, list);
    CT_TRY(ct_list_further_candidates(arena, &rig->incumbent->schedule, &problem, NULL, list));
    int kept = 0;
    for (int i = 0; i < list->count; i++)
        if (!is_hopeless(&problem, list->items[0].variant, list->items[i].variant))
            list->items[kept++] = list->items[i];
    list->count = kept;
    return CLEAT_OK;
}

void ct_rig_crown(ct_rig *rig, cleat_plan *plan) {
    cleat_plan_destroy(rig->incumbent);
    rig->incumbent = plan;
}

cleat_status ct_rig_compile(ct_rig *rig, const ct_choice *choice, cleat_plan **plan) {
    *plan = NULL;
    ct_target target = rig->target;
    target.preferred = *choice;
    cleat_status status = ct_plan_create(rig->context, &target, rig->graph, plan);
    if (status == CLEAT_OK && strcmp(cleat_plan_layer(*plan, 0)->variant, choice->name) != 0) {
        cleat_plan_destroy(*plan);
        *plan = NULL;
    }
    return status == CLEAT_ERROR_DEVICE_MEMORY ? CLEAT_OK : status;
}

cleat_status ct_rig_check(ct_rig *rig, cleat_plan *plan, bool *right) {
    CT_TRY(run(rig, plan, 0x7B, rig->actual));
    double tolerance = tolerance_of(rig);
    *right = true;
    for (int i = 0, count = ct_elements(&cleat_plan_output(plan, 0)->shape); i < count && *right;
         i++)
        *right = ct_agrees(rig->actual[i], rig->expected[i], tolerance);
    return CLEAT_OK;
}
