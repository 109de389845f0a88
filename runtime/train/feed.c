// Starting steps on host arrays, and collecting their results. A plan has two sets of tensors, so
// that one is filled while the other is in use.
#include "train/trainer.h"

#include <math.h>

static size_t bytes_of(const cleat_tensor *tensor) {
    return (size_t)ct_dense_bytes(&tensor->desc);
}

static cleat_status complete_batch(ct_member *member, ct_batch *batch) {
    const cleat_plan *plan = member->plan;
    member->input_count = plan->input_count;
    member->port_count = plan->port_count;
    batch->member = member;
    if (!batch->tensors)
        batch->tensors = CT_NEW(&member->arena, cleat_tensor *, plan->port_count);
    if (!batch->arrays)
        batch->arrays = CT_NEW(&member->arena, void *, plan->port_count);
    if (!batch->tensors || !batch->arrays)
        return CT_NO_MEMORY();
    for (int i = 0; i < plan->port_count; i++) {
        if (!batch->tensors[i])
            CT_TRY(cleat_tensor_create(plan->context, &plan->ports[i].desc, &batch->tensors[i]));
        if (!batch->arrays[i])
            batch->arrays[i] = ct_allocate(&member->arena, bytes_of(batch->tensors[i]), 1);
        if (!batch->arrays[i])
            return CT_NO_MEMORY();
    }
    return CLEAT_OK;
}

static cleat_status upload(const ct_batch *batch, const void *const *inputs) {
    for (int i = 0; i < batch->member->input_count; i++) {
        cleat_tensor *tensor = batch->tensors[i];
        size_t bytes = bytes_of(tensor);
        CT_TRY(ct_check_host_array(tensor, inputs[i], bytes));
        CT_TRY(cleat_tensor_wait(tensor));
        if (bytes > 0)
            memcpy(batch->arrays[i], inputs[i], bytes);
        CT_TRY(cleat_tensor_start_write(tensor, batch->arrays[i], bytes));
    }
    return CLEAT_OK;
}

static cleat_status enqueue(ct_batch *batch) {
    const ct_member *member = batch->member;
    CT_TRY(cleat_plan_run(member->plan, batch->tensors, batch->tensors + member->input_count));
    for (int i = member->input_count; i < member->port_count; i++)
        CT_TRY(cleat_tensor_start_read(batch->tensors[i], batch->arrays[i],
                                       bytes_of(batch->tensors[i])));
    batch->loss_tensor = member->loss.current;
    return batch->loss_tensor
               ? cleat_tensor_start_read(batch->loss_tensor, &batch->loss, sizeof batch->loss)
               : CLEAT_OK;
}

cleat_status cleat_trainer_start_step(cleat_trainer *trainer, cleat_plan *plan,
                                      const void *const *inputs) {
    CT_REQUIRE(trainer);
    CT_REQUIRE(plan);
    if (plan->input_count > 0)
        CT_REQUIRE(inputs);
    ct_member *member = ct_member_of(plan);
    if (!member || member->trainer != trainer)
        return CT_INVALID("the plan is not this trainer's: make it with cleat_trainer_compile");
    if (trainer->unfinished_count == CLEAT_STEPS_IN_FLIGHT)
        return CT_INVALID("%d steps are unfinished already: call cleat_trainer_finish_step first",
                          CLEAT_STEPS_IN_FLIGHT);
    for (int turn = 0; turn < CLEAT_STEPS_IN_FLIGHT; turn++)
        CT_TRY(complete_batch(member, &member->batches[turn]));
    ct_batch *batch = &member->batches[member->turn];
    CT_TRY(upload(batch, inputs));
    int64_t steps_before = trainer->steps;
    cleat_status status = enqueue(batch);
    if (status != CLEAT_OK) {
        trainer->spoiled |= trainer->steps > steps_before;
        return status;
    }
    batch->number = trainer->steps;
    batch->trained_by = trainer->trained_by;
    member->turn = (member->turn + 1) % CLEAT_STEPS_IN_FLIGHT;
    member->references++;
    trainer->unfinished[trainer->unfinished_count++] = batch;
    return CLEAT_OK;
}

// Every copy ends, even after one has failed.
static cleat_status await(const ct_batch *batch) {
    const ct_member *member = batch->member;
    cleat_status status = CLEAT_OK;
    for (int i = member->input_count; i <= member->port_count; i++) {
        cleat_tensor *tensor = i < member->port_count ? batch->tensors[i] : batch->loss_tensor;
        if (tensor && status == CLEAT_OK)
            status = cleat_tensor_wait(tensor);
        else if (tensor)
            ct_transfer_end(tensor);
    }
    return status;
}

static cleat_status report_loss(const ct_batch *batch) {
    const char *kind = isnan(batch->loss) ? "not a number" : "infinite";
    if (!batch->member->trains)
        return CT_FAIL(CLEAT_ERROR_RANGE,
                       "the loss of an evaluation is %s: check the batch and the weights for NaNs "
                       "and infinities",
                       kind);
    return CT_FAIL(CLEAT_ERROR_RANGE,
                   "the loss of step %lld is %s, so training has stopped: check the batch for NaNs "
                   "and infinities, scale the inputs, lower the learning rate or clip the "
                   "gradients, and go on from the last checkpoint",
                   (long long)batch->number, kind);
}

static cleat_status collect(cleat_trainer *trainer, const ct_batch *batch, float *loss,
                            void *const *outputs) {
    const ct_member *member = batch->member;
    cleat_status status = await(batch);
    // A step that met a fault, such as a class number out of range, has still run to its end.
    bool ran = status == CLEAT_OK || status == CLEAT_ERROR_RANGE;
    trainer->spoiled |= member->trains && (!ran || !isfinite(batch->loss));
    if (!ran)
        return status;
    if (member->trains && batch->trained_by == trainer->trained_by)
        trainer->trained_by = 0;
    if (loss)
        *loss = batch->loss;
    for (int i = member->input_count; outputs && i < member->port_count; i++)
        if (outputs[i - member->input_count])
            memcpy(outputs[i - member->input_count], batch->arrays[i], bytes_of(batch->tensors[i]));
    return status != CLEAT_OK || isfinite(batch->loss) ? status : report_loss(batch);
}

cleat_status cleat_trainer_finish_step(cleat_trainer *trainer, float *loss, void *const *outputs) {
    CT_REQUIRE(trainer);
    if (trainer->unfinished_count == 0)
        return CT_INVALID("no step is unfinished: call cleat_trainer_start_step first");
    ct_batch *batch = trainer->unfinished[0];
    trainer->unfinished_count--;
    for (int i = 0; i < trainer->unfinished_count; i++)
        trainer->unfinished[i] = trainer->unfinished[i + 1];
    cleat_status status = collect(trainer, batch, loss, outputs);
    ct_member_release(batch->member);
    return status;
}
