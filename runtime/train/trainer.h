// A trainer, and what it keeps for each of its plans.
#ifndef CT_TRAIN_TRAINER_H
#define CT_TRAIN_TRAINER_H

#include "graph/plan.h"
#include "train/step_graph.h"

#define CT_MOST_STEPS (INT64_C(1) << 53)

// What one step in flight works with: a tensor and a host array for each of the plan's ports.
typedef struct ct_batch {
    struct ct_member *member;
    cleat_tensor **tensors;
    void **arrays;
    cleat_tensor *loss_tensor; // NULL if there is no loss.
    float loss;
    int64_t number;      // Of the step, from 1.
    uint64_t trained_by; // The trainer's, once the step had started.
} ct_batch;

// A plan's part of the trainer. It lasts as long as the plan and its unfinished steps.
typedef struct ct_member {
    ct_arena arena;
    ct_keeper keeper;
    int references;
    cleat_trainer *trainer;
    cleat_plan *plan; // NULL unless it is in the trainer's list.
    struct ct_member *next;
    bool trains, has_loss;
    bool unbound; // Its kernels point to scratch memory that has been replaced.
    ct_variable loss;
    int input_count, port_count;
    ct_batch batches[CLEAT_STEPS_IN_FLIGHT];
    int turn; // The batch for the next step.
} ct_member;

// Runs follow each other in one queue, so the nth scratch pool of every plan is one buffer.
typedef struct ct_loan {
    cl_mem buffer;
    int64_t bytes;
} ct_loan;

struct cleat_trainer {
    ct_arena arena;
    int references; // The caller's, and one for each member.
    cleat_context *context;
    ct_optimiser optimiser;
    int64_t steps;
    CT_LIST(ct_variable *) variables;
    ct_member *members;
    CT_LIST(ct_loan) loans;
    ct_batch *unfinished[CLEAT_STEPS_IN_FLIGHT]; // The oldest first.
    int unfinished_count;
    bool spoiled; // The variables cannot be trusted.
    // As a tensor's `made_by`, for the latest step that trains, until that is known to have ended.
    uint64_t trained_by;
    ct_arena note; // Of the latest checkpoint that was loaded.
};

// ---- trainer.c ----

void ct_trainer_release(cleat_trainer *trainer);
// -1 if there is none of that name.
int ct_find_variable(const cleat_trainer *trainer, const char *name);
// Copies a whole variable, after all work that has been started.
cleat_status ct_read_variable(const cleat_trainer *trainer, int index, void *data);
// Call it before any other work can fail: the queue remembers only its latest failure.
void ct_note_lost_steps(cleat_trainer *trainer);
// `action` is what the trainer would refuse to do, as "save".
cleat_status ct_check_unspoiled(cleat_trainer *trainer, const char *action);

// ---- member.c ----

cleat_status ct_member_create(cleat_trainer *trainer, const ct_step_graph *step,
                              ct_member **member);
void ct_member_release(ct_member *member);
// NULL if the plan is no trainer's.
ct_member *ct_member_of(const cleat_plan *plan);
// The plan's nth scratch pool, or NULL.
ct_pool *ct_scratch_pool(const cleat_plan *plan, int n);
// The bytes of the largest nth scratch pool among the trainer's plans, or 0.
int64_t ct_scratch_need(const cleat_trainer *trainer, int n);

// ---- fit.c ----

// Refuses a step that the device has no room for beside the trainer's other plans. The graph is
// complete, and its states point to the variables that the trainer has.
cleat_status ct_check_fit(const cleat_trainer *trainer, const ct_target *target,
                          const cleat_graph *graph);

#endif
