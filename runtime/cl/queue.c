#include "cl/queue.h"

#include "cl/buffer.h"

// Some launch in every stretch of this many is watched, so that the depth can be bounded.
enum { WATCH_INTERVAL = 64 };

cleat_status ct_queue_create(cleat_context *context, cl_command_queue *queue) {
    // Never a profiling queue: a Mali-T628 can hang on one.
    cl_int code = CL_SUCCESS;
    *queue = context->api.CreateCommandQueue(context->handle, context->device.id, 0, &code);
    return ct_check(code, "create a command queue");
}

cl_int ct_event_state(const cleat_context *context, cl_event event) {
    cl_int state = CL_COMPLETE;
    context->api.GetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    return state;
}

// A wait can fail for want of memory while the work goes on, and the caller is about to free what
// that work reads and writes. So each of these two waits again after a failure.
cl_int ct_queue_idle(const cleat_context *context, cl_command_queue queue) {
    cl_int code = context->api.Finish(queue);
    if (code != CL_SUCCESS)
        context->api.Finish(queue);
    return code;
}

cl_int ct_event_retire(cleat_context *context, cl_event event) {
    cl_int code = context->api.WaitForEvents(1, &event);
    if (code != CL_SUCCESS)
        context->api.WaitForEvents(1, &event);
    cl_int state = ct_event_state(context, event);
    context->api.ReleaseEvent(event);
    return state < 0 ? state : code;
}

// Any launch since the last sound wait may have been lost with the one that failed.
static void note_failure(ct_queue *queue) {
    if (queue->sound_until > queue->lost_until)
        queue->lost_from = queue->sound_until;
    queue->lost_until = queue->launch_count;
}

// Waits for the oldest watched launch, and returns its error if it had one.
static cl_int retire_oldest(cleat_context *context) {
    ct_queue *queue = &context->queue;
    cl_event event = queue->watched[queue->oldest].event;
    queue->oldest = (queue->oldest + 1) % CT_QUEUE_DEPTH;
    queue->watched_count--;

    cl_int code = ct_event_retire(context, event);
    queue->has_failed |= code != CL_SUCCESS;
    if (code != CL_SUCCESS)
        note_failure(queue);
    return code;
}

static cl_int drain(cleat_context *context) {
    cl_int first_error = ct_queue_idle(context, context->queue.handle);
    while (context->queue.watched_count > 0) {
        cl_int code = retire_oldest(context);
        if (first_error == CL_SUCCESS)
            first_error = code;
    }
    if (first_error == CL_SUCCESS)
        context->queue.sound_until = context->queue.launch_count;
    else
        note_failure(&context->queue);
    return first_error;
}

// The launches behind one that failed go with it, and must not fail a later run.
static cleat_status await_oldest(cleat_context *context) {
    cl_int code = retire_oldest(context);
    if (code != CL_SUCCESS)
        drain(context);
    return ct_check_on(context, code, "finish an earlier kernel");
}

cleat_status ct_queue_await(cleat_context *context, uint64_t launch_count) {
    const ct_queue *queue = &context->queue;
    while (queue->watched_count > 0 && queue->watched[queue->oldest].number < launch_count)
        CT_TRY(await_oldest(context));
    return CLEAT_OK;
}

cleat_status ct_queue_prepare_upload(cleat_context *context, uint64_t launch_count) {
    if (!context->queue.uploads)
        CT_TRY(ct_queue_create(context, &context->queue.uploads));
    CT_TRY(
        ct_check_on(context, context->api.Flush(context->queue.handle), "send work to the device"));
    return ct_queue_await(context, launch_count);
}

cleat_status ct_queue_finish_uploads(cleat_context *context) {
    cl_command_queue uploads = context->queue.uploads;
    return uploads
               ? ct_check_on(context, ct_queue_idle(context, uploads), "copy data to the device")
               : CLEAT_OK;
}

static cleat_status enqueue(cleat_context *context, const ct_launch *launch, cl_event *event) {
    if (launch->call)
        return ct_check_on(context, ct_clblast_enqueue(context, launch->call, event),
                           "multiply with CLBlast, which CLEAT_CLBLAST_LIBRARY=none rules out");
    cl_int code = context->api.EnqueueNDRangeKernel(
        context->queue.handle, launch->kernel, 1, launch->first_item ? &launch->first_item : NULL,
        &launch->item_count, &launch->group_size, 0, NULL, event);
    return ct_check_on(context, code, "launch a kernel");
}

cleat_status ct_queue_launch(cleat_context *context, const ct_launch *launch, bool watch) {
    ct_queue *queue = &context->queue;
    const ct_quirks *quirks = &context->device.quirks;
    uint64_t number = queue->launch_count++;
    while (queue->watched_count > 0 &&
           number - queue->watched[queue->oldest].number >= CT_QUEUE_DEPTH - WATCH_INTERVAL)
        CT_TRY(await_oldest(context));

    watch =
        watch || queue->has_failed || quirks->check_every_launch || number % WATCH_INTERVAL == 0;
    watch = watch || launch->flush; // Mesa 22's clFinish does not wait for what was flushed.
    cl_event event = NULL;
    cleat_status status = enqueue(context, launch, watch ? &event : NULL);
    if (status != CLEAT_OK) {
        note_failure(queue);
        return status;
    }
    if (event) {
        int slot = (queue->oldest + queue->watched_count++) % CT_QUEUE_DEPTH;
        queue->watched[slot].event = event;
        queue->watched[slot].number = number;
    }
    if (launch->flush ||
        (quirks->flush_interval && (number + 1) % (uint64_t)quirks->flush_interval == 0))
        status = ct_check_on(context, context->api.Flush(queue->handle), "send work to the device");
    if (status != CLEAT_OK)
        note_failure(queue);
    return status;
}

cleat_status cleat_context_finish(cleat_context *context) {
    CT_REQUIRE(context);
    cleat_status status = ct_queue_finish_uploads(context);
    if (status == CLEAT_OK)
        status = ct_start_reading_faults(context);
    cl_int code = drain(context);
    CT_TRY(status);
    CT_TRY(ct_check_on(context, code, "finish the work on the device"));
    return ct_report_faults(context);
}

void ct_queue_release(cleat_context *context) {
    if (context->queue.uploads)
        context->api.ReleaseCommandQueue(context->queue.uploads);
    if (context->queue.handle) {
        drain(context);
        context->api.ReleaseCommandQueue(context->queue.handle);
    }
}

cleat_status ct_queue_finish_after(cleat_context *context, cleat_status status) {
    if (status == CLEAT_OK)
        return cleat_context_finish(context);
    drain(context);
    return status;
}

cleat_status ct_queue_wait_after(cleat_context *context, cleat_status status) {
    cl_int code = drain(context);
    return status == CLEAT_OK ? ct_check_on(context, code, "finish the work on the device")
                              : status;
}
