#include "cl/tensor.h"

cl_int ct_transfer_end(cleat_tensor *tensor) {
    cl_event event = tensor->transfer.event;
    tensor->transfer.event = NULL;
    return event ? ct_event_retire(tensor->context, event) : CL_SUCCESS;
}

cleat_status ct_await_upload(cleat_tensor *tensor) {
    if (!tensor->transfer.is_upload)
        return CLEAT_OK;
    return ct_check_on(tensor->context, ct_transfer_end(tensor), "copy data to the device");
}

cleat_status cleat_tensor_wait(cleat_tensor *tensor) {
    CT_REQUIRE(tensor);
    ct_transfer *transfer = &tensor->transfer;
    if (!transfer->event || transfer->is_upload)
        return ct_await_upload(tensor);
    cl_int code = ct_transfer_end(tensor);
    CT_TRY(ct_queue_await(tensor->context, transfer->launch_count));
    CT_TRY(ct_check_on(tensor->context, code, "copy data from the device"));
    // Another call may have been the first to meet the failure.
    CT_TRY(ct_check_not_stale(tensor, transfer->made_by));
    return ct_report_copied_faults(tensor->context, transfer->faults);
}

bool cleat_tensor_is_busy(const cleat_tensor *tensor) {
    return tensor && tensor->transfer.event &&
           ct_event_state(tensor->context, tensor->transfer.event) > CL_COMPLETE;
}

// Sends a copy on its way. After a failure no part of it still uses the caller's memory.
static cleat_status send(cleat_tensor *tensor, cl_command_queue queue, cleat_status status) {
    if (status == CLEAT_OK)
        status = ct_check_on(tensor->context, tensor->context->api.Flush(queue),
                             "send work to the device");
    if (status != CLEAT_OK) {
        ct_queue_idle(tensor->context, queue);
        ct_transfer_end(tensor);
    }
    return status;
}

cleat_status cleat_tensor_start_write(cleat_tensor *tensor, const void *data, size_t bytes) {
    CT_REQUIRE(tensor);
    CT_TRY(ct_check_host_array(tensor, data, bytes));
    cleat_context *context = tensor->context;
    CT_TRY(cleat_tensor_wait(tensor));
    CT_TRY(ct_queue_prepare_upload(context, tensor->used_until));
    tensor->made_by = 0;
    tensor->transfer = (ct_transfer){.is_upload = true};
    ct_region region = ct_tensor_region(tensor);
    return send(tensor, context->queue.uploads,
                ct_buffer_start_upload(context, &region, data, &tensor->transfer.event));
}

cleat_status cleat_tensor_start_read(cleat_tensor *tensor, void *data, size_t bytes) {
    CT_REQUIRE(tensor);
    CT_TRY(ct_check_host_array(tensor, data, bytes));
    cleat_context *context = tensor->context;
    CT_TRY(cleat_tensor_wait(tensor));
    if (bytes == 0)
        return CLEAT_OK;
    CT_TRY(ct_check_not_stale(tensor, tensor->made_by));
    tensor->transfer =
        (ct_transfer){.launch_count = context->queue.launch_count, .made_by = tensor->made_by};
    ct_region region = ct_tensor_region(tensor);
    cleat_status status = ct_start_copying_faults(context, tensor->transfer.faults);
    if (status == CLEAT_OK)
        status = ct_buffer_start_read(context, &region, data, &tensor->transfer.event);
    return send(tensor, context->queue.handle, status);
}
