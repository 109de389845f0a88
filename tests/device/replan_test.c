// A second plan of the same weights, for another input size, reuses what the first one made.
#include "device/rig.h"
#include "graph/layers.h"

RIG_SUITE(replan);

// The weights depend on `weights` alone.
static network *convolutions(int weights, int batch, int side) {
    network *net = network_create("replan", side);
    cleat_value value = network_input(net, CLEAT_SHAPE(batch, side, side, 8));
    net->random = random_start("weights", weights);
    value = add_depthwise(net, add_conv(net, value, 3, 16), 1);
    network_output(net, add_conv(net, value, 1, 16), LAYOUT_DENSE);
    rig_destroy_later(net);
    return net;
}

static long uploads(void) {
    return rig_count("clEnqueueWriteBuffer") + rig_count("clEnqueueMapBuffer");
}

static long programs(void) {
    return rig_count("clBuildProgram");
}

Test(replan, compiles_and_uploads_nothing_and_either_plan_may_go_first) {
    rig_imitate(NULL);
    network *nets[] = {convolutions(0, 1, 24), convolutions(0, 2, 32)};
    cleat_context *context = rig_context("midgard");
    for (int survivor = 0; survivor < 2; survivor++) {
        long before = uploads();
        cleat_plan *plans[2] = {checked_plan_create(nets[0], context)};
        cr_assert_gt(uploads(), before, "the test does not see how constants reach the device");
        long uploaded = uploads(), built = programs();
        plans[1] = checked_plan_create(nets[1], context);
        cr_expect_eq(uploads(), uploaded, "%ld more uploads", uploads() - uploaded);
        cr_expect_eq(programs(), built, "%ld more programs", programs() - built);

        check_plan(nets[!survivor], context, plans[!survivor]);
        cleat_plan_destroy(plans[!survivor]);
        check_plan(nets[survivor], context, plans[survivor]);
        cleat_plan_destroy(plans[survivor]);
    }
    cleat_context_destroy(context);
    cr_expect_eq(rig_count("references"), 0);
}

Test(replan, other_weights_of_the_same_shapes_are_not_shared) {
    network *nets[] = {convolutions(0, 1, 6), convolutions(1, 1, 6)};
    cleat_context *context = rig_context("generic");
    cleat_plan *plans[2];
    for (int i = 0; i < 2; i++)
        plans[i] = checked_plan_create(nets[i], context);
    for (int i = 0; i < 2; i++) {
        check_plan(nets[i], context, plans[i]);
        cleat_plan_destroy(plans[i]);
    }
    cleat_context_destroy(context);
}

// Both products have no bias, and so the same zeros in its place.
Test(replan, a_few_zeros_in_common_do_not_keep_another_plans_weights_alive) {
    enum { SIDE = 64 };
    static const float weights[SIDE * SIDE] = {1};
    rig_imitate(NULL);
    cleat_context *context = rig_context("generic");
    cleat_tensor_desc square = CLEAT_TENSOR(.shape = CLEAT_SHAPE(SIDE, SIDE)), constant = square;
    constant.data = weights;
    cleat_plan *large, *small;
    ASSERT_OK(cleat_gemm_create(context, NULL, &square, &constant, NULL, NULL, &large));
    ASSERT_OK(cleat_gemm_create(context, NULL, &square, &square, NULL, NULL, &small));
    long released = rig_count("clReleaseMemObject");
    cleat_plan_destroy(large);
    cr_expect_gt(rig_count("clReleaseMemObject"), released);
    cleat_plan_destroy(small);
    cleat_context_destroy(context);
}
