// The trainer as the keeper of a plan: it lends scratch memory, and sets the pace of each run.
#include "base/numbers.h"
#include "train/trainer.h"

ct_member *ct_member_of(const cleat_plan *plan) {
    return plan->keeper ? (ct_member *)((char *)plan->keeper - offsetof(ct_member, keeper)) : NULL;
}

ct_pool *ct_scratch_pool(const cleat_plan *plan, int n) {
    for (int i = 0; i < plan->pools.count; i++)
        if (plan->pools.items[i].kind == CT_SCRATCH && n-- == 0)
            return &plan->pools.items[i];
    return NULL;
}

int64_t ct_scratch_need(const cleat_trainer *trainer, int n) {
    int64_t bytes = 0;
    for (const ct_member *member = trainer->members; member; member = member->next) {
        const ct_pool *pool = ct_scratch_pool(member->plan, n);
        if (pool)
            bytes = CT_MAX(bytes, pool->bytes);
    }
    return bytes;
}

// The plans get a new buffer before they next run.
static void recall(cleat_trainer *trainer, int n) {
    for (const ct_member *member = trainer->members; member; member = member->next) {
        ct_pool *pool = ct_scratch_pool(member->plan, n);
        if (pool)
            pool->buffer = NULL;
    }
    ct_buffer_destroy(trainer->context, trainer->loans.items[n].buffer);
    trainer->loans.items[n] = (ct_loan){0};
}

// The old buffer goes first, so that the device never holds both.
static cleat_status renew(cleat_trainer *trainer, int n) {
    ct_loan *loan = &trainer->loans.items[n];
    if (loan->buffer)
        CT_TRY(ct_queue_wait_after(trainer->context, CLEAT_OK));
    recall(trainer, n);
    int64_t bytes = ct_scratch_need(trainer, n);
    CT_TRY(ct_buffer_create(trainer->context, (size_t)bytes, &loan->buffer));
    loan->bytes = bytes;
    return CLEAT_OK;
}

static cleat_status lend(cleat_plan *plan) {
    ct_member *member = ct_member_of(plan);
    cleat_trainer *trainer = member->trainer;
    if (!member->plan) {
        member->plan = plan;
        member->references++;
        member->next = trainer->members;
        trainer->members = member;
    }
    ct_pool *pool;
    for (int n = 0; (pool = ct_scratch_pool(plan, n)) != NULL; n++) {
        if (n == trainer->loans.count && !CT_APPEND(&trainer->arena, &trainer->loans))
            return CT_NO_MEMORY();
        const ct_loan *loan = &trainer->loans.items[n];
        if (!loan->buffer || loan->bytes < pool->bytes)
            CT_TRY(renew(trainer, n));
        member->unbound |= !pool->buffer;
        pool->buffer = loan->buffer;
    }
    return CLEAT_OK;
}

static cleat_status prepare(cleat_plan *plan, bool rehearsal) {
    ct_member *member = ct_member_of(plan);
    cleat_trainer *trainer = member->trainer;
    ct_note_lost_steps(trainer);
    if (member->trains)
        CT_TRY(ct_check_unspoiled(trainer, "train"));
    CT_TRY(lend(plan));
    if (member->unbound)
        CT_TRY(ct_bind_pools(plan));
    member->unbound = false;
    if (!member->trains)
        return CLEAT_OK;
    const ct_optimiser *optimiser = &trainer->optimiser;
    CT_TRY(ct_set_pace(plan->context, &plan->schedule, (float)optimiser->learning_rate,
                       ct_corrected_rate(optimiser, trainer->steps + 1), rehearsal));
    trainer->steps += !rehearsal;
    trainer->trained_by = plan->context->queue.launch_count + 1;
    return CLEAT_OK;
}

static void dismiss(cleat_plan *plan) {
    ct_member *member = ct_member_of(plan);
    cleat_trainer *trainer = member->trainer;
    if (!member->plan)
        return;
    ct_member **link = &trainer->members;
    while (*link != member)
        link = &(*link)->next;
    *link = member->next;
    member->plan = NULL;
    for (int n = 0; n < trainer->loans.count; n++) {
        ct_pool *pool = ct_scratch_pool(plan, n);
        if (pool)
            pool->buffer = NULL;
        if (!trainer->members || trainer->loans.items[n].bytes > ct_scratch_need(trainer, n))
            recall(trainer, n);
    }
    ct_member_release(member);
}

cleat_status ct_member_create(cleat_trainer *trainer, const ct_step_graph *step,
                              ct_member **member) {
    ct_member *made = *member = ct_allocate_owner(sizeof *made);
    if (!made)
        return CT_NO_MEMORY();
    made->keeper = (ct_keeper){lend, prepare, dismiss};
    made->references = 1;
    made->trainer = trainer;
    made->trains = step->trains;
    made->has_loss = step->has_loss;
    trainer->references++;
    return CLEAT_OK;
}

// Destroying a tensor waits for its copy, which may use the arena.
void ct_member_release(ct_member *member) {
    if (--member->references > 0)
        return;
    for (int turn = 0; turn < CLEAT_STEPS_IN_FLIGHT; turn++)
        for (int i = 0; member->batches[turn].tensors && i < member->port_count; i++)
            cleat_tensor_destroy(member->batches[turn].tensors[i]);
    ct_release_variable(&member->loss);
    ct_trainer_release(member->trainer);
    ct_arena_free(&member->arena);
}
