// Working in an application's own context, queue and buffers.
#include "device/workload.h"

#include "cl/api.h"

static ct_api api;
static cl_device_id device;
static cl_context own_context;

static cl_context new_context(void) {
    cl_context made = api.CreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cr_assert_not_null(made);
    return made;
}

static void start_application(void) {
    rig_start();
    rig_imitate(JSON([ {"devices" : [ {"CL_DEVICE_NAME" : "Borrowed"}, {} ]} ]));
    ASSERT_OK(ct_api_open(&rig_arena, &api));
    cl_platform_id platform;
    cr_assert_eq(api.GetPlatformIDs(1, &platform, NULL), CL_SUCCESS);
    cr_assert_eq(api.GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), CL_SUCCESS);
    own_context = new_context();
}

TestSuite(borrow, .init = start_application, .fini = rig_stop);

// Cleat has dropped each reference that it took, and no other.
static void end_application(void) {
    cr_assert_eq(rig_count("references"), 1);
    cr_assert_eq(api.ReleaseContext(own_context), CL_SUCCESS);
}

static cl_mem new_buffer(cl_context context, size_t bytes, void *data) {
    cl_mem made = api.CreateBuffer(context, data ? CL_MEM_COPY_HOST_PTR : 0, bytes, data, NULL);
    cr_assert_not_null(made);
    return made;
}

static cleat_tensor *wrap(cleat_context *context, const cleat_tensor_desc *desc, cl_mem buffer) {
    cleat_tensor *tensor;
    ASSERT_OK(cleat_tensor_wrap(context, desc, buffer, &tensor));
    cr_assert_eq(cleat_tensor_opencl_buffer(tensor), buffer);
    return tensor;
}

Test(borrow, a_plan_runs_on_the_applications_queue_and_buffers) {
    workload *work = workload_product();
    cl_command_queue queue = api.CreateCommandQueue(own_context, device, 0, NULL);
    cleat_context *context;
    ASSERT_OK(
        cleat_context_create(&CLEAT_CONTEXT(.opencl_queue = queue, .cache_dir = ""), &context));
    cr_assert_eq(cleat_context_opencl_queue(context), queue);
    cr_assert_eq(cleat_context_opencl_context(context), own_context);

    cleat_plan *plan = workload_plan(work, context);
    cl_mem input = new_buffer(own_context, work->input_bytes, work->input);
    cl_mem output = new_buffer(own_context, work->output_bytes, work->output);
    workload_tensors tensors = {wrap(context, cleat_plan_input(plan, 0), input),
                                wrap(context, cleat_plan_output(plan, 0), output)};
    api.ReleaseMemObject(input); // The tensor has a reference of its own.
    ASSERT_OK(cleat_plan_run(plan, &tensors.input, &tensors.output));
    cr_assert_eq(api.EnqueueReadBuffer(queue, output, CL_TRUE, 0, work->output_bytes, work->output,
                                       0, NULL, NULL),
                 CL_SUCCESS);
    cr_assert(workload_is_right(work));

    workload_tensors_destroy(&tensors);
    cleat_plan_destroy(plan);
    cleat_context_destroy(context);
    api.ReleaseMemObject(output);
    api.ReleaseCommandQueue(queue);
    end_application();
}

Test(borrow, a_context_alone_gets_a_queue_on_its_device) {
    cleat_context *context;
    ASSERT_OK(cleat_context_create(&CLEAT_CONTEXT(.opencl_context = own_context, .cache_dir = ""),
                                   &context));
    const cleat_device_info *info = cleat_context_device(context);
    cr_assert_str_eq(info->name, "Borrowed");
    cr_assert(info->index == -1 && info->platform == -1);
    ASSERT_OK(workload_attempt(workload_product(), context));
    cleat_context_destroy(context);
    end_application();
}

Test(borrow, a_buffer_that_is_too_small_or_foreign_is_refused) {
    cleat_context *context;
    ASSERT_OK(cleat_context_create(&CLEAT_CONTEXT(.opencl_context = own_context), &context));
    // Its last row ends at element 2 + 3 * 5 + 3.
    cleat_tensor_desc desc = CLEAT_TENSOR(.shape = CLEAT_SHAPE(4, 3), .row_stride = 5, .offset = 2);
    cl_context other = new_context();
    cl_mem exact = new_buffer(own_context, 80, NULL), small = new_buffer(own_context, 76, NULL);
    cl_mem foreign = new_buffer(other, 80, NULL);

    cleat_tensor *tensor = wrap(context, &desc, exact);
    cleat_tensor_destroy(tensor);
    ASSERT_FAILS(cleat_tensor_wrap(context, &desc, small, &tensor), CLEAT_ERROR_ARGUMENT,
                 "76 bytes");
    cr_assert_null(tensor);
    ASSERT_FAILS(cleat_tensor_wrap(context, &desc, foreign, &tensor), CLEAT_ERROR_ARGUMENT,
                 "another cl_context");

    api.ReleaseMemObject(exact);
    api.ReleaseMemObject(small);
    api.ReleaseMemObject(foreign);
    api.ReleaseContext(other);
    cleat_context_destroy(context);
    end_application();
}

Test(borrow, a_buffer_that_kernels_may_not_use_is_refused) {
    cleat_context *context;
    ASSERT_OK(cleat_context_create(&CLEAT_CONTEXT(.opencl_context = own_context), &context));
    cleat_tensor_desc desc = CLEAT_TENSOR(.shape = CLEAT_SHAPE(4));
    cl_mem write_only = api.CreateBuffer(own_context, CL_MEM_WRITE_ONLY, 16, NULL, NULL);
    cl_mem read_only = api.CreateBuffer(own_context, CL_MEM_READ_ONLY, 16, NULL, NULL);

    cleat_tensor *tensor;
    ASSERT_FAILS(cleat_tensor_wrap(context, &desc, write_only, &tensor), CLEAT_ERROR_ARGUMENT,
                 "CL_MEM_WRITE_ONLY");
    tensor = wrap(context, &desc, read_only);
    cleat_plan *plan;
    ASSERT_OK(cleat_activation_create(context, NULL, &desc, &plan));
    ASSERT_FAILS(cleat_plan_run(plan, &tensor, &tensor), CLEAT_ERROR_ARGUMENT, "CL_MEM_READ_ONLY");

    cleat_plan_destroy(plan);
    cleat_tensor_destroy(tensor);
    api.ReleaseMemObject(write_only);
    api.ReleaseMemObject(read_only);
    cleat_context_destroy(context);
    end_application();
}

static void assert_refused(cleat_context_desc desc, const char *words) {
    cleat_context *context;
    ASSERT_FAILS(cleat_context_create(&desc, &context), CLEAT_ERROR_ARGUMENT, words);
}

Test(borrow, an_out_of_order_queue_is_refused) {
    cl_command_queue queue =
        api.CreateCommandQueue(own_context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    if (!queue)
        cr_skip_test("this device has no out-of-order queues");
    assert_refused(CLEAT_CONTEXT(.opencl_queue = queue), "in-order");
    api.ReleaseCommandQueue(queue);
    end_application();
}

Test(borrow, objects_that_do_not_belong_together_are_refused) {
    cl_platform_id platform;
    cl_device_id devices[2];
    api.GetPlatformIDs(1, &platform, NULL);
    api.GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, devices, NULL);
    cl_context other = new_context();
    cl_command_queue queue = api.CreateCommandQueue(other, device, 0, NULL);

    assert_refused(CLEAT_CONTEXT(.opencl_queue = queue, .opencl_context = own_context), "another");
    assert_refused(CLEAT_CONTEXT(.opencl_context = own_context, .opencl_device = devices[1]),
                   "opencl_device");
    assert_refused(CLEAT_CONTEXT(.opencl_device = device), "opencl_context");
    assert_refused(CLEAT_CONTEXT(.opencl_queue = queue, .device = "gpu"), "`device`");
    api.ReleaseCommandQueue(queue);
    api.ReleaseContext(other);
    end_application();
}
