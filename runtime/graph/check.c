#include "graph/check.h"

#include "base/numbers.h"
#include "graph/sample.h"
#include "ops/product.h"

#include <math.h>

// A candidate is wrong only if it differs on this many sets of operands, and on all that tell.
enum { STRIKES = 3, MOST_DRAWS = CT_SIGNED_DRAWS + STRIKES };

typedef struct check {
    const ct_trial *trial;
    ct_probe tried, generic;
    ct_program_verdict verdict;
    bool reached; // The verdict will hold for other runs too.
} check;

// ---- Programs ----

static bool has_program(const ct_schedule *schedule, int first, int end, const ct_step *step) {
    for (int i = first; i < end; i++)
        if (schedule->steps.items[i].source == step->source &&
            strcmp(schedule->steps.items[i].options, step->options) == 0)
            return true;
    return false;
}

static bool has_all_programs(const ct_probe *probe, const ct_trial *trial) {
    const ct_schedule *own = &probe->plan->schedule, *real = &trial->plan->schedule;
    for (int i = trial->first_step; i < real->steps.count; i++)
        if (!has_program(own, 0, own->steps.count, &real->steps.items[i]))
            return false;
    return true;
}

static uint64_t hash_programs(const ct_trial *trial) {
    const ct_schedule *schedule = &trial->plan->schedule;
    uint64_t hash = 0;
    for (int i = trial->first_step; i < schedule->steps.count; i++)
        if (!has_program(schedule, trial->first_step, i, &schedule->steps.items[i]))
            hash += schedule->steps.items[i].kernel.program_hash;
    return hash;
}

// Well under a second on the slowest GPU, in all and for a lone work-item.
static bool is_brief(const ct_probe *probe) {
    enum { MOST_WORK = 1 << 29, MOST_ITEM_WORK = 1 << 21 };
    const ct_schedule *schedule = &probe->plan->schedule;
    double work = 0;
    for (int i = 0; i < schedule->steps.count; i++) {
        const ct_step *step = &schedule->steps.items[i];
        work += step->work;
        if (!schedule->target.family.cpu && step->work > (double)step->item_count * MOST_ITEM_WORK)
            return false;
    }
    return work <= MOST_WORK;
}

// Takes the smallest miniature that needs the layer's own programs. Without one that is cheap, the
// generic probe has no plan.
static cleat_status create_probes(check *c) {
    for (int how = CT_SHRINK_ALL; how <= CT_SHRINK_NOTHING; how++) {
        ct_probe_destroy(&c->tried);
        CT_TRY(ct_probe_create(c->trial, (ct_shrinking)how, false, &c->tried));
        if (!c->tried.plan)
            break;
        if (!has_all_programs(&c->tried, c->trial))
            continue;
        CT_TRY(ct_probe_create(c->trial, (ct_shrinking)how, true, &c->generic));
        if (c->generic.plan && !is_brief(&c->generic))
            ct_probe_destroy(&c->generic);
        break;
    }
    return CLEAT_OK;
}

// ---- Comparing ----

static bool has_operand(const ct_problem *problem, cleat_dtype dtype) {
    for (int i = 0; i < problem->input_count; i++)
        if (problem->inputs[i].block && problem->inputs[i].type.dtype == dtype)
            return true;
    return false;
}

static double tolerance_of(const check *c) {
    const ct_problem *problem = c->trial->problem;
    const ct_probe *generic = &c->generic;
    ct_type type = problem->output.type;
    bool halves = type.dtype == CLEAT_FLOAT16 || has_operand(problem, CLEAT_FLOAT16);
    double share = ct_tolerance_of(CT_PLAIN(CLEAT_FLOAT32), generic->values, generic->count,
                                   halves ? 1e-2 : 1e-3);
    // A device may take the smallest numbers for 0 in vectors alone, or in scalars alone.
    double least = type.dtype == CLEAT_FLOAT16 ? 1e-4 : 1e-30;
    return ct_is_exact(type) ? 0 : fmax(share + least, ct_tolerance_of(type, NULL, 0, 0));
}

static int count_misses(const float *actual, const float *expected, int count, double tolerance) {
    int misses = 0;
    for (int i = 0; i < count; i++)
        misses += !ct_agrees(actual[i], expected[i], tolerance);
    return misses;
}

// A kernel that writes zeros, or nothing, would match such a result. The last value is a guard.
static bool is_blank(const ct_probe *probe) {
    for (int i = 0; i < probe->count; i++)
        if (probe->values[i] != 0 &&
            !ct_agrees(probe->values[i], probe->values[probe->count - 1], 0))
            return false;
    return true;
}

// The misses that rounding could cause. Where a result jumps or cancels, the generic variant misses
// its own result too once the operands are nudged. Steps cannot be nudged, and may meet in a tie,
// except in the sums of a product.
static cleat_status count_excuses(check *c, int draw, double tolerance, int *excuses) {
    const ct_problem *problem = c->trial->problem;
    ct_probe *generic = &c->generic;
    memcpy(c->tried.values, generic->values, (size_t)generic->count * sizeof(float));
    CT_TRY(ct_probe_run(generic, draw, true));
    *excuses = 4 * count_misses(generic->values, c->tried.values, generic->count, tolerance);
    if (ct_is_quantised(problem->inputs->type) && !ct_is_product(problem->operation))
        *excuses += generic->count / 64;
    return CLEAT_OK;
}

// A launch that fails once may have met another program's trouble.
static cleat_status run_candidate(check *c, int draw) {
    cleat_status status = ct_probe_run(&c->tried, draw, false);
    if (status == CLEAT_ERROR_DRIVER)
        status = ct_probe_run(&c->tried, draw, false);
    if (status == CLEAT_ERROR_DRIVER) {
        ct_log(CLEAT_LOG_INFO, "%s: %s", c->trial->candidate->name, cleat_last_error());
        c->verdict.failure = "fails at launch";
        c->reached = true;
    }
    return status;
}

static cleat_status compare(check *c) {
    CT_TRY(ct_probe_load(&c->generic));
    CT_TRY(ct_probe_load(&c->tried));
    int strikes = 0;
    for (int draw = 0; draw < MOST_DRAWS && strikes < STRIKES; draw++) {
        CT_TRY(ct_probe_run(&c->generic, draw, false));
        CT_TRY(run_candidate(c, draw));
        if (is_blank(&c->generic))
            continue;
        double tolerance = tolerance_of(c);
        int misses = count_misses(c->tried.values, c->generic.values, c->tried.count, tolerance);
        int excuses = 0;
        if (misses > 0)
            CT_TRY(count_excuses(c, draw, tolerance, &excuses));
        ct_log(CLEAT_LOG_DEBUG, "checked %s on %s: %d misses, %d excused",
               c->trial->candidate->name, CT_SHAPE_TEXT(&c->tried.miniature.output.shape), misses,
               CT_MIN(misses, excuses));
        if (misses <= excuses)
            break;
        strikes++;
    }
    c->verdict.failure = strikes == STRIKES ? "gives wrong results" : NULL;
    c->reached = true;
    return CLEAT_OK;
}

// The failures and faults of earlier runs are not the probes', nor theirs the caller's.
static cleat_status judge(check *c) {
    cleat_context *context = c->trial->plan->context;
    CT_TRY(ct_queue_wait_after(context, CLEAT_OK));
    ct_faults faults = ct_set_faults_aside(context);
    // A new buffer may hold an earlier check's right results, which would hide unwritten ones.
    bool poisons = context->poison_memory;
    context->poison_memory = true;
    cleat_status status = compare(c);
    context->poison_memory = poisons;
    ct_restore_faults(context, &faults);
    if (status == CLEAT_ERROR_HOST_MEMORY)
        return status;
    if (!c->reached)
        ct_log(CLEAT_LOG_INFO, "%s is used without a check: %s", c->trial->candidate->name,
               cleat_last_error());
    return ct_keep_verdict(context, &c->verdict, c->reached);
}

// The tuner compares its challengers itself, at full size. CLBlast picks its own kernels by size.
static bool is_exempt(const ct_trial *trial) {
    const ct_schedule *schedule = &trial->plan->schedule;
    const char *challenger = schedule->target.preferred.name;
    for (int i = trial->first_step; i < schedule->steps.count; i++)
        if (schedule->steps.items[i].call)
            return true;
    return *challenger && strcmp(challenger, CT_DEFAULT_CHOICE) != 0;
}

cleat_status ct_check_candidate(const ct_trial *trial) {
    cleat_context *context = trial->plan->context;
    if (!context || !context->checks_variants || !trial->candidate->variant->propose ||
        trial->first_step == trial->plan->schedule.steps.count)
        return CLEAT_OK;
    check c = {.trial = trial,
               .verdict = {trial->candidate->variant->name, hash_programs(trial), NULL}};
    cleat_status status = CLEAT_OK;
    if (!ct_find_verdict(context, &c.verdict) && !is_exempt(trial)) {
        status = create_probes(&c);
        if (status == CLEAT_OK && !c.generic.plan)
            ct_log(CLEAT_LOG_DEBUG, "%s is too large to check here", trial->candidate->name);
        else if (status == CLEAT_OK && !has_all_programs(&c.generic, trial))
            status = judge(&c);
        ct_probe_destroy(&c.tried);
        ct_probe_destroy(&c.generic);
    }
    if (status != CLEAT_OK || !c.verdict.failure)
        return status;
    return CT_FAIL(CLEAT_ERROR_COMPILER,
                   "it %s with this driver: update the driver, or report what `cleat doctor` finds",
                   c.verdict.failure);
}
