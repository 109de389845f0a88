// Which layer to work on next, and what becomes of each trial.
#include "base/descriptor.h"
#include "base/numbers.h"
#include "base/system.h"
#include "graph/signature.h"
#include "ops/product.h"
#include "tune/duel.h"
#include "tune/options.h"
#include "tune/rig.h"

#include <cleat/tune.h>

#include <stdio.h>
#include <stdlib.h>

// Only one layer is on the device at a time, and setting it up costs as much as a trial or two.
enum { TRIALS_PER_VISIT = 4 };

// All the layers with one signature.
typedef struct subject {
    const ct_node *node;
    ct_signature signature;
    int copies;
    double work; // A rough figure for one, until it is timed.
    ct_options options;
    int trials;
    bool improved;
} subject;

typedef struct search {
    ct_arena arena;
    cleat_context *context;
    cleat_graph *graph;
    cleat_tune_desc desc;
    cleat_tune_progress progress;
    double start;
    bool stopped;
    CT_LIST(subject) subjects; // The most work first.
    int surveyed;
    double survey_seconds;
} search;

// These cost nothing in most plans, and so would be timed as copies that are never made.
static bool works_in_place(const ct_node *node) {
    const ct_operator *op = node->operation.op;
    return op == &ct_reshape_op || op == &ct_concat_op || op == &ct_reinterpret_op;
}

static double work_of(const cleat_graph *graph, const ct_node *node) {
    enum { FLOPS_PER_ELEMENT = 32 }; // In the time that memory takes to deliver one.
    ct_view factors[CT_BIAS] = {0};
    ct_problem problem = {&node->operation, factors, CT_BIAS,
                          .output = {.shape = *ct_shape_of(graph, node->output)}};
    double elements = ct_elements(&problem.output.shape);
    for (int i = 0; i < CT_MIN(node->input_count, CT_BIAS) && node->inputs[i]; i++) {
        factors[i].shape = *ct_shape_of(graph, node->inputs[i]);
        elements += ct_elements(&factors[i].shape);
    }
    return FLOPS_PER_ELEMENT * elements +
           (ct_sums_products(&node->operation) ? node->operation.op->flops(&problem) : 0);
}

static int compare_work(const void *left, const void *right) {
    const subject *a = left, *b = right;
    double more = a->work * a->copies - b->work * b->copies;
    return more != 0 ? (more < 0) - (more > 0) : (a->node > b->node) - (a->node < b->node);
}

static cleat_status list_subjects(search *s) {
    for (int i = 0; i < s->graph->nodes.count; i++) {
        const ct_node *node = &s->graph->nodes.items[i];
        if (works_in_place(node) || ct_elements(ct_shape_of(s->graph, node->output)) == 0)
            continue;
        ct_signature signature = ct_signature_of(s->graph, node);
        int index = 0;
        while (index < s->subjects.count &&
               strcmp(s->subjects.items[index].signature.text, signature.text) != 0)
            index++;
        if (index == s->subjects.count && !CT_APPEND(&s->arena, &s->subjects))
            return CT_NO_MEMORY();
        subject *layer = &s->subjects.items[index];
        if (layer->copies++ == 0) {
            layer->node = node;
            layer->signature = signature;
            layer->work = work_of(s->graph, node);
        }
    }
    if (s->subjects.count > 1)
        qsort(s->subjects.items, (size_t)s->subjects.count, sizeof(subject), compare_work);
    s->progress.layer_count = s->subjects.count;
    return CLEAT_OK;
}

static bool may_go_on(void *user) {
    search *s = user;
    s->progress.seconds = ct_seconds() - s->start;
    s->stopped = s->stopped ||
                 (s->desc.callback && !s->desc.callback(&s->progress, s->desc.user)) ||
                 s->progress.seconds >= s->desc.seconds;
    return !s->stopped;
}

// Gives a plan that has run and is right, or else NULL.
static cleat_status prove(search *s, const subject *layer, ct_rig *rig, const ct_choice *choice,
                          cleat_plan **plan) {
    CT_TRY(ct_rig_compile(rig, choice, plan));
    if (!*plan)
        return CLEAT_OK;
    bool right = false;
    cleat_status status = ct_rig_check(rig, *plan, &right);
    if (status == CLEAT_OK && right)
        return CLEAT_OK;
    cleat_plan_destroy(*plan);
    *plan = NULL;
    if (status == CLEAT_ERROR_HOST_MEMORY)
        return status;
    s->progress.rejected_count++;
    ct_log(CLEAT_LOG_WARNING, "%s is rejected for %s: %s", choice->name, layer->signature.text,
           status == CLEAT_OK ? "its result is wrong" : cleat_last_error());
    return CLEAT_OK;
}

static ct_choice choice_of(const cleat_plan *plan, int group_size) {
    ct_choice choice = {.group_size = group_size};
    snprintf(choice.name, sizeof choice.name, "%s", cleat_plan_layer(plan, 0)->variant);
    return choice;
}

// Makes what an earlier trial or search chose the incumbent, and gives the choice that then runs.
// The default takes the place of one that has turned out wrong.
static cleat_status restore(search *s, const subject *layer, ct_rig *rig, ct_choice *running) {
    const ct_choice *saved = ct_find_choice(s->context, layer->signature.text);
    *running = choice_of(rig->incumbent, 0);
    if (!saved || (!saved->group_size && strcmp(saved->name, running->name) == 0))
        return CLEAT_OK;
    int rejected_before = s->progress.rejected_count;
    cleat_plan *plan;
    CT_TRY(prove(s, layer, rig, saved, &plan));
    if (plan) {
        *running = choice_of(plan, saved->group_size);
        ct_rig_crown(rig, plan);
    }
    if (s->progress.rejected_count == rejected_before)
        return CLEAT_OK;
    return ct_save_choice(s->context, layer->signature.text, running);
}

// Times the layer as it runs now, and lists its options.
static cleat_status survey(search *s, subject *layer, const ct_rig *rig, const ct_choice *running) {
    ct_arena scratch = {0};
    ct_candidates list;
    cleat_status status = ct_rig_list_candidates(rig, &scratch, &list);
    if (status == CLEAT_OK)
        status = ct_options_create(&s->arena, &list, &layer->options);
    ct_arena_free(&scratch);
    CT_TRY(status);
    for (int i = 0; i < s->subjects.count; i++)
        if (s->subjects.items[i].improved)
            ct_options_note_winner(&layer->options, s->subjects.items[i].options.best.name);
    double seconds;
    CT_TRY(ct_time_briefly(rig->incumbent, &seconds));
    ct_options_set_best(&layer->options, running, rig->incumbent, CT_MAX(seconds, 1e-9));
    return CLEAT_OK;
}

static bool takes_any_group(const cleat_plan *plan) {
    for (int i = 0; i < plan->schedule.steps.count; i++)
        if (!plan->schedule.steps.items[i].fixed_group)
            return true;
    return false;
}

// CLBlast compiles again in each process, which a small gain does not repay.
static bool is_worth_keeping(const cleat_plan *plan, const ct_verdict *verdict) {
    const double clblast_gain = 0.1;
    for (int i = 0; i < plan->schedule.steps.count; i++)
        if (plan->schedule.steps.items[i].call && verdict->ratio > 1 - clblast_gain)
            return false;
    return verdict->wins;
}

// The rig takes the plan.
static cleat_status keep(search *s, subject *layer, ct_rig *rig, cleat_plan *plan, int group_size,
                         double ratio) {
    ct_choice choice = choice_of(plan, takes_any_group(plan) ? group_size : 0);
    ct_log(CLEAT_LOG_INFO, "%s takes %d%% of the time of %s for %s", choice.name,
           (int)(100 * ratio), layer->options.best.name, layer->signature.text);
    ct_rig_crown(rig, plan);
    ct_options_set_best(&layer->options, &choice, plan, layer->options.seconds * ratio);
    for (int i = 0; i < s->subjects.count; i++)
        ct_options_note_winner(&s->subjects.items[i].options, choice.name);
    s->progress.improved_count += !layer->improved;
    layer->improved = true;
    return ct_save_choice(s->context, layer->signature.text, &choice);
}

static cleat_status try_next(search *s, subject *layer, ct_rig *rig) {
    ct_choice choice = ct_options_take(&layer->options);
    layer->trials++;
    s->progress.trial_count++;
    cleat_plan *plan;
    CT_TRY(prove(s, layer, rig, &choice, &plan));
    if (!plan)
        return CLEAT_OK;
    ct_verdict verdict;
    cleat_status status = ct_duel(rig->incumbent, plan, &(ct_referee){may_go_on, s}, &verdict);
    if (status == CLEAT_OK)
        ct_log(CLEAT_LOG_DEBUG, "trial of %s, group %d: %.2f of the best time for %s", choice.name,
               choice.group_size, verdict.ratio, layer->signature.text);
    if (status == CLEAT_OK && is_worth_keeping(plan, &verdict))
        return keep(s, layer, rig, plan, choice.group_size, verdict.ratio);
    // A gain that did not hold up was noise, and must not draw the search towards it.
    if (status == CLEAT_OK)
        ct_options_note_time(&layer->options, &choice,
                             layer->options.seconds * CT_MAX(verdict.ratio, 1.01));
    cleat_plan_destroy(plan);
    return status;
}

static cleat_status work_on(search *s, subject *layer, ct_rig *rig) {
    ct_choice running;
    CT_TRY(restore(s, layer, rig, &running));
    if (layer->options.count == 0)
        return survey(s, layer, rig, &running);
    // The first trial is the one that the search was last asked about.
    int trials = 0;
    do
        CT_TRY(try_next(s, layer, rig));
    while (++trials < TRIALS_PER_VISIT && ct_options_promise(&layer->options) > 0 && may_go_on(s));
    return CLEAT_OK;
}

static cleat_status visit(search *s, subject *layer) {
    ct_rig rig;
    cleat_status status = ct_rig_create(s->context, s->graph, layer->node, &rig);
    if (status == CLEAT_ERROR_RANGE) {
        ct_log(CLEAT_LOG_INFO, "%s cannot be tuned: %s", layer->signature.text, cleat_last_error());
        layer->options = (ct_options){0};
        status = CLEAT_OK;
    } else if (status == CLEAT_OK) {
        status = work_on(s, layer, &rig);
    }
    ct_rig_destroy(&rig);
    return status;
}

// Trials go to the layers in proportion to their time, and to how good their next choice looks.
static subject *neediest(const search *s) {
    subject *best = NULL;
    double greatest = 0;
    for (int i = 0; i < s->surveyed; i++) {
        subject *layer = &s->subjects.items[i];
        double need = layer->options.seconds * layer->copies * ct_options_promise(&layer->options) /
                      (layer->trials + TRIALS_PER_VISIT);
        if (need > greatest)
            best = layer, greatest = need;
    }
    return best;
}

// Layers are surveyed first. Where that is slow, the heaviest get their trials meanwhile: beyond a
// tenth of the time allowed, surveys take no more time than trials do.
static bool surveys_turn(const search *s) {
    double trial_seconds = ct_seconds() - s->start - s->survey_seconds;
    return s->survey_seconds <= s->desc.seconds / 10 + trial_seconds;
}

static cleat_status run_search(search *s, const cleat_graph *graph) {
    CT_TRY(ct_rewrite(s->context, graph, &s->graph));
    CT_TRY(list_subjects(s));
    while (!s->stopped) {
        bool unsurveyed = s->surveyed < s->subjects.count;
        subject *layer = unsurveyed && surveys_turn(s) ? NULL : neediest(s);
        s->progress.complete = !layer && !unsurveyed;
        if (s->progress.complete || !may_go_on(s))
            break;
        double start = ct_seconds();
        CT_TRY(visit(s, layer ? layer : &s->subjects.items[s->surveyed++]));
        s->survey_seconds += layer ? 0 : ct_seconds() - start;
    }
    return CLEAT_OK;
}

// The failures and faults of earlier runs are not the candidates', nor theirs the caller's.
static cleat_status search_apart(search *s, const cleat_graph *graph) {
    CT_TRY(ct_save_choice(s->context, NULL, NULL));
    CT_TRY(ct_queue_wait_after(s->context, CLEAT_OK));
    ct_faults faults = ct_set_faults_aside(s->context);
    cleat_status status = run_search(s, graph);
    ct_restore_faults(s->context, &faults);
    return status;
}

cleat_status cleat_graph_tune(cleat_context *context, const cleat_graph *graph,
                              const cleat_tune_desc *desc, cleat_tune_progress *result) {
    CT_REQUIRE(context);
    CT_REQUIRE(graph);
    search s = {.context = context, .progress = CLEAT_TUNE_PROGRESS(), .start = ct_seconds()};
    CT_TRY(CT_READ_DESCRIPTOR(&s.desc, desc));
    if (!(s.desc.seconds >= 0))
        return CT_INVALID("the time for tuning is %g seconds, but it cannot be negative",
                          s.desc.seconds);
    if (s.desc.seconds == 0)
        s.desc.seconds = CLEAT_TUNE_DEFAULT_SECONDS;
    if (result)
        CT_TRY(ct_write_descriptor(result, &s.progress, sizeof s.progress));
    cleat_status status = search_apart(&s, graph);
    s.progress.seconds = ct_seconds() - s.start;
    if (result)
        ct_write_descriptor(result, &s.progress, sizeof s.progress);
    cleat_graph_destroy(s.graph);
    ct_arena_free(&s.arena);
    return status;
}
