// A trainer's life, its settings and its variables.
#include "train/trainer.h"

cleat_status cleat_trainer_create(cleat_context *context, const cleat_trainer_desc *desc,
                                  cleat_trainer **trainer) {
    CT_REQUIRE(trainer);
    *trainer = NULL;
    CT_REQUIRE(context);
    ct_optimiser optimiser;
    CT_TRY(ct_read_optimiser(desc, &optimiser));
    cleat_trainer *made = *trainer = ct_allocate_owner(sizeof *made);
    if (!made)
        return CT_NO_MEMORY();
    made->references = 1;
    made->context = ct_context_retain(context);
    made->optimiser = optimiser;
    if (context->precision == CLEAT_PRECISION_F16)
        ct_log(CLEAT_LOG_WARNING,
               "a trainer's steps run in float32, although the precision is f16: "
               "small gradients would be lost in float16");
    return CLEAT_OK;
}

// Its members are gone by now, and have returned the loans.
void ct_trainer_release(cleat_trainer *trainer) {
    if (--trainer->references > 0)
        return;
    for (int i = 0; i < trainer->variables.count; i++)
        ct_release_variable(trainer->variables.items[i]);
    cleat_context_destroy(trainer->context);
    ct_arena_free(&trainer->note);
    ct_arena_free(&trainer->arena);
}

void cleat_trainer_destroy(cleat_trainer *trainer) {
    if (!trainer)
        return;
    while (trainer->unfinished_count > 0)
        ct_member_release(trainer->unfinished[--trainer->unfinished_count]->member);
    ct_trainer_release(trainer);
}

void ct_note_lost_steps(cleat_trainer *trainer) {
    trainer->spoiled |= ct_queue_has_lost(&trainer->context->queue, trainer->trained_by);
}

cleat_status ct_check_unspoiled(cleat_trainer *trainer, const char *action) {
    ct_note_lost_steps(trainer);
    if (!trainer->spoiled)
        return CLEAT_OK;
    return CT_FAIL(CLEAT_ERROR_RANGE,
                   "the trainer will not %s, since an earlier failure, such as a loss that was "
                   "not finite, may have spoiled its weights: load a checkpoint first",
                   action);
}

cleat_status cleat_trainer_set_learning_rate(cleat_trainer *trainer, double rate) {
    CT_REQUIRE(trainer);
    CT_TRY(ct_check_learning_rate(rate));
    trainer->optimiser.learning_rate = rate;
    return CLEAT_OK;
}

double cleat_trainer_learning_rate(const cleat_trainer *trainer) {
    return trainer ? trainer->optimiser.learning_rate : 0;
}

int64_t cleat_trainer_steps(const cleat_trainer *trainer) {
    return trainer ? trainer->steps : 0;
}

cleat_status cleat_trainer_set_steps(cleat_trainer *trainer, int64_t steps) {
    CT_REQUIRE(trainer);
    if (steps < 0 || steps > CT_MOST_STEPS)
        return CT_INVALID("the count of steps is %lld, but must lie between 0 and 2^53",
                          (long long)steps);
    trainer->steps = steps;
    return CLEAT_OK;
}

int cleat_trainer_variable_count(const cleat_trainer *trainer) {
    return trainer ? trainer->variables.count : 0;
}

const cleat_tensor_desc *cleat_trainer_variable(const cleat_trainer *trainer, int index) {
    return index >= 0 && index < cleat_trainer_variable_count(trainer)
               ? &trainer->variables.items[index]->current->desc
               : NULL;
}

int ct_find_variable(const cleat_trainer *trainer, const char *name) {
    for (int i = 0; i < trainer->variables.count; i++)
        if (strcmp(cleat_trainer_variable(trainer, i)->name, name) == 0)
            return i;
    return -1;
}

static cleat_status find_for_copy(const cleat_trainer *trainer, const char *name, const void *data,
                                  size_t bytes, int *index) {
    *index = ct_find_variable(trainer, name);
    if (*index < 0)
        return CT_INVALID("the trainer has no variable \"%s\": compile a step that has it first",
                          name);
    return ct_check_host_array(trainer->variables.items[*index]->current, data, bytes);
}

// A fault is its step's to report, and must not stand between the caller and the weights.
cleat_status ct_read_variable(const cleat_trainer *trainer, int index, void *data) {
    ct_region region = ct_tensor_region(trainer->variables.items[index]->current);
    return ct_queue_wait_after(trainer->context,
                               ct_buffer_start_read(trainer->context, &region, data, NULL));
}

cleat_status cleat_trainer_read(cleat_trainer *trainer, const char *name, void *data,
                                size_t bytes) {
    CT_REQUIRE(trainer);
    CT_REQUIRE(name);
    int index;
    CT_TRY(find_for_copy(trainer, name, data, bytes, &index));
    return ct_read_variable(trainer, index, data);
}

cleat_status cleat_trainer_write(cleat_trainer *trainer, const char *name, const void *data,
                                 size_t bytes) {
    CT_REQUIRE(trainer);
    CT_REQUIRE(name);
    int index;
    CT_TRY(find_for_copy(trainer, name, data, bytes, &index));
    return cleat_tensor_write(trainer->variables.items[index]->current, data, bytes);
}
