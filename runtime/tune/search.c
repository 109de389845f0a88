// Which layer and which choice to try next.
#include "base/descriptor.h"
#include "base/numbers.h"
#include "base/system.h"
#include "graph/signature.h"
#include "ops/product.h"
#include "tune/duel.h"
#include "tune/rig.h"

#include <cleat/tune.h>

#include <stdio.h>

enum { DEFAULT_SECONDS = 60, TRIALS_BETWEEN_GROUPS = 3 };
static const int group_sizes[] = {32, 256, 64, 128, 16};

// All the layers with one signature.
typedef struct subject {
    const ct_node *node;
    ct_signature signature;
    int copies;
    double seconds; // Of one, at its best so far. 0 until it is timed.
    ct_choice best;
    CT_LIST(const char *) untried;
    int next_group; // In group_sizes. It starts again for each new best candidate.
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
    CT_LIST(subject) subjects;
} search;

// These cost nothing in most plans, and so would be timed as copies that are never made.
static bool works_in_place(const ct_node *node) {
    const ct_operator *op = node->operation.op;
    return op == &ct_reshape_op || op == &ct_concat_op || op == &ct_reinterpret_op;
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
        }
    }
    s->progress.layer_count = s->subjects.count;
    return CLEAT_OK;
}

static bool may_go_on(search *s) {
    s->progress.seconds = ct_seconds() - s->start;
    return (!s->desc.callback || s->desc.callback(&s->progress, s->desc.user)) &&
           s->progress.seconds < s->desc.seconds;
}

// A CPU's work-groups are single threads.
static void restart_groups(const search *s, subject *layer, const cleat_plan *plan) {
    bool free = false;
    for (int i = 0; i < plan->schedule.steps.count; i++)
        free = free || !plan->schedule.steps.items[i].fixed_group;
    layer->next_group = free && !ct_target_of(s->context).family.cpu ? 0 : CT_COUNT(group_sizes);
}

// Times the layer as it runs now, and lists its other candidates. A tuned variant always beats the
// generic one, which could take long to say so.
static cleat_status survey(search *s, subject *layer, const ct_rig *rig) {
    const cleat_layer_info *info = cleat_plan_layer(rig->incumbent, 0);
    const ct_choice *tuned = ct_find_choice(s->context, layer->signature.text);
    snprintf(layer->best.name, sizeof layer->best.name, "%s", info->variant);
    layer->best.group_size = tuned ? tuned->group_size : 0;
    restart_groups(s, layer, rig->incumbent);
    for (int i = 0; i < info->candidate_count; i++) {
        bool hopeless =
            ct_is_product(&layer->node->operation) && strcmp(info->candidates[i], "generic") == 0;
        if (hopeless || strcmp(info->candidates[i], info->variant) == 0)
            continue;
        const char **name = CT_APPEND(&s->arena, &layer->untried);
        if (name)
            *name = ct_format(&s->arena, "%s", info->candidates[i]);
        if (!name || !*name)
            return CT_NO_MEMORY();
    }
    return ct_time_briefly(rig->incumbent, &layer->seconds);
}

static bool has_choices_left(const subject *layer) {
    return layer->untried.count > 0 || layer->next_group < CT_COUNT(group_sizes);
}

static bool is_a_winner(const search *s, const char *name) {
    for (int i = 0; i < s->subjects.count; i++)
        if (s->subjects.items[i].improved && strcmp(s->subjects.items[i].best.name, name) == 0)
            return true;
    return false;
}

// A candidate that has won elsewhere goes first: it is likely, and compiled already.
static ct_choice take_choice(const search *s, subject *layer) {
    ct_choice choice = layer->best;
    bool groups_turn = layer->untried.count == 0 || layer->trials % TRIALS_BETWEEN_GROUPS == 1;
    if (groups_turn && layer->next_group < CT_COUNT(group_sizes)) {
        choice.group_size = group_sizes[layer->next_group++];
        return choice;
    }
    const char **names = layer->untried.items;
    int index = 0;
    while (index < layer->untried.count && !is_a_winner(s, names[index]))
        index++;
    index %= layer->untried.count--;
    snprintf(choice.name, sizeof choice.name, "%s", names[index]);
    memmove(names + index, names + index + 1,
            (size_t)(layer->untried.count - index) * sizeof *names);
    return choice;
}

static cleat_status judge(search *s, subject *layer, ct_rig *rig, const ct_choice *choice,
                          cleat_plan *plan) {
    bool right = false;
    cleat_status status = ct_rig_check(rig, plan, &right);
    if (status == CLEAT_ERROR_HOST_MEMORY)
        return status;
    if (status != CLEAT_OK || !right) {
        s->progress.rejected_count++;
        ct_log(CLEAT_LOG_WARNING, "%s is rejected for %s: %s", choice->name, layer->signature.text,
               status == CLEAT_OK ? "its result is wrong" : cleat_last_error());
        return CLEAT_OK;
    }
    double ratio;
    CT_TRY(ct_duel(rig->incumbent, plan, &ratio));
    if (ratio == 1)
        return CLEAT_OK;
    ct_log(CLEAT_LOG_INFO, "%s takes %d%% of the time of %s for %s", choice->name,
           (int)(100 * ratio), layer->best.name, layer->signature.text);
    if (strcmp(choice->name, layer->best.name) != 0)
        restart_groups(s, layer, plan);
    s->progress.improved_count += !layer->improved;
    layer->improved = true;
    layer->best = *choice;
    layer->seconds *= ratio;
    return ct_save_choice(s->context, layer->signature.text, choice);
}

static cleat_status try_next(search *s, subject *layer, ct_rig *rig) {
    ct_choice choice = take_choice(s, layer);
    layer->trials++;
    s->progress.trial_count++;
    cleat_plan *plan;
    CT_TRY(ct_rig_compile(rig, &choice, &plan));
    cleat_status status = plan ? judge(s, layer, rig, &choice, plan) : CLEAT_OK;
    cleat_plan_destroy(plan);
    return status;
}

// Sets the layer up afresh, so that only one is on the device at a time.
static cleat_status visit(search *s, subject *layer, bool first) {
    ct_rig rig;
    s->context->lists_every_tile = first;
    cleat_status status = ct_rig_create(s->context, s->graph, layer->node, &rig);
    s->context->lists_every_tile = false;
    if (status == CLEAT_ERROR_RANGE || (status == CLEAT_OK && rig.incumbent->layers.count == 0)) {
        ct_log(CLEAT_LOG_INFO, "%s cannot be tuned: %s", layer->signature.text, cleat_last_error());
        layer->untried.count = 0;
        layer->next_group = CT_COUNT(group_sizes);
        status = CLEAT_OK;
    } else if (status == CLEAT_OK) {
        status = first ? survey(s, layer, &rig) : try_next(s, layer, &rig);
    }
    ct_rig_destroy(&rig);
    return status;
}

// Trials go to the layers in proportion to their time.
static subject *neediest(const search *s) {
    subject *best = NULL;
    double greatest = -1;
    for (int i = 0; i < s->subjects.count; i++) {
        subject *layer = &s->subjects.items[i];
        double need = layer->seconds * layer->copies / (layer->trials + 1);
        if (has_choices_left(layer) && need > greatest)
            best = layer, greatest = need;
    }
    return best;
}

static cleat_status run_search(search *s, const cleat_graph *graph) {
    CT_TRY(ct_save_choice(s->context, NULL, NULL));
    // An earlier run's failure is not a candidate's.
    CT_TRY(ct_queue_finish_upload(s->context, CLEAT_OK));
    CT_TRY(ct_rewrite(s->context, graph, &s->graph));
    CT_TRY(list_subjects(s));
    for (int i = 0; i < s->subjects.count; i++) {
        if (!may_go_on(s))
            return CLEAT_OK;
        CT_TRY(visit(s, &s->subjects.items[i], true));
    }
    while (neediest(s) && may_go_on(s))
        CT_TRY(visit(s, neediest(s), false));
    s->progress.complete = !neediest(s);
    return CLEAT_OK;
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
        s.desc.seconds = DEFAULT_SECONDS;
    if (result)
        CT_TRY(ct_write_descriptor(result, &s.progress, sizeof s.progress));
    ct_choice preferred = context->preferred;
    context->preferred = (ct_choice){.group_size = 0};
    cleat_status status = run_search(&s, graph);
    context->preferred = preferred;
    s.progress.seconds = ct_seconds() - s.start;
    if (result)
        ct_write_descriptor(result, &s.progress, sizeof s.progress);
    cleat_graph_destroy(s.graph);
    ct_arena_free(&s.arena);
    return status;
}
