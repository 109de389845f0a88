// kernels/detection.h has the terms. Nothing is sorted: only a few picks are wanted from each list,
// so each is a search for the best candidate left.
#include "ops/detection.h"

#include "base/descriptor.h"
#include "base/numbers.h"
#include "kernel_sources.h"
#include "ops/rounds.h"

enum { CANDIDATE_WORK = 24, DECODING_WORK = 64 };

static ct_view add_integers(ct_schedule *schedule, int rows, int columns) {
    return ct_add_scratch(schedule, CT_PLAIN(CLEAT_INT32), &CLEAT_SHAPE(rows, columns));
}

static int first_class(const ct_problem *problem, const ct_detection_desc *desc) {
    return ct_row_length(&problem->inputs[CT_DETECTION_SCORES].shape) - desc->classes;
}

// Gives the keys, with a row for each list.
static ct_view decode(ct_schedule *schedule, const ct_problem *problem,
                      const ct_detection_desc *desc, const ct_view *boxes) {
    int lists = desc->per_class ? desc->classes : 1, classes = desc->classes / lists;
    int anchors = boxes->shape.dims[0];
    ct_view keys = add_integers(schedule, lists, anchors);
    ct_step *step = ct_add_step(schedule, &ct_detection_decode_source, 1);
    ct_pass_grid(schedule, step, anchors, lists, 1, DECODING_WORK + 4.0 * classes);
    ct_pass_input(step, "codes", &problem->inputs[CT_DETECTION_CODES]);
    ct_pass_input(step, "scores", &problem->inputs[CT_DETECTION_SCORES]);
    ct_pass_input(step, "anchors", &problem->inputs[CT_DETECTION_ANCHORS]);
    ct_pass_output(step, "boxes", boxes);
    ct_pass_output(step, "keys", &keys);
    ct_pass_numbers(step, desc->scales, sizeof desc->scales);
    CT_PASS_INTS(step, first_class(problem, desc), classes);
    CT_PASS_FLOATS(step, desc->least_score);
    return keys;
}

typedef struct contest {
    ct_view keys; // A row for each list.
    int spacing;  // Between its keys.
    int wanted;
    float most_overlap;
} contest;

// Gives the picks, with a row for each list.
static ct_view pick(ct_schedule *schedule, const ct_tile *tile, const ct_view *boxes,
                    const contest *among) {
    int lists = among->keys.shape.dims[0], candidates = among->keys.shape.dims[1] / among->spacing;
    int rounds = CT_MIN(among->wanted, candidates);
    double work = (double)CANDIDATE_WORK * candidates;
    int most = ct_rounds_per_launch(&schedule->target, CT_MAX(tile->group_rows, 1), work, rounds);
    ct_view picks = add_integers(schedule, lists, 2 * rounds);
    for (int first = 0; first < rounds; first += most) {
        int end = CT_MIN(first + most, rounds);
        ct_step *step = ct_add_step(schedule, &ct_detection_pick_source, 1);
        ct_compute_exactly(step, false);
        ct_share_cells(schedule, step, tile, lists, work * (end - first));
        ct_pass_input(step, "boxes", boxes);
        ct_pass_output(step, "keys", &among->keys);
        ct_pass_output(step, "picks", &picks);
        CT_PASS_INTS(step, lists, candidates, first, end);
        CT_PASS_INTS(step, among->spacing);
        CT_PASS_FLOATS(step, among->most_overlap);
    }
    return picks;
}

static void emit(ct_schedule *schedule, const ct_problem *problem, const ct_tile *tile) {
    ct_detection_desc desc;
    CT_GET_OWN(problem->operation, &desc);
    ct_view boxes = ct_add_scratch(schedule, CT_PLAIN(CLEAT_FLOAT32),
                                   &problem->inputs[CT_DETECTION_ANCHORS].shape);
    contest anchors = {decode(schedule, problem, &desc, &boxes), 1,
                       desc.per_class ? CT_MIN(desc.per_class, desc.detections) : desc.detections,
                       desc.most_overlap};
    ct_view lists = pick(schedule, tile, &boxes, &anchors), picks = lists;
    if (desc.per_class) {
        contest winners = {lists, 2, desc.detections, 1};
        winners.keys.shape = CLEAT_SHAPE(1, ct_elements(&lists.shape));
        picks = pick(schedule, tile, &boxes, &winners);
    }

    int classes = desc.per_class ? 1 : desc.classes, each = desc.per_class ? 1 : desc.labels;
    int slots = desc.detections * desc.labels;
    ct_view heaps = add_integers(schedule, 1, slots);
    ct_step *step = ct_add_step(schedule, &ct_detection_write_source, 1);
    ct_pass_grid(schedule, step, CT_MAX(slots / each, 1), 1, 1,
                 (double)CANDIDATE_WORK * (classes + each));
    ct_pass_input(step, "scores", &problem->inputs[CT_DETECTION_SCORES]);
    ct_pass_input(step, "boxes", &boxes);
    ct_pass_input(step, "lists", &lists);
    ct_pass_input(step, "picks", &picks);
    ct_pass_output(step, "heaps", &heaps);
    ct_pass_output(step, "output", &problem->output);
    CT_PASS_INTS(step, first_class(problem, &desc), classes, each, slots, picks.shape.dims[1] / 2,
                 desc.per_class ? lists.shape.dims[1] / 2 : 0, 0, 0);
}

static void propose_shared(const ct_schedule *schedule, const ct_problem *problem,
                           ct_candidates *list) {
    (void)problem;
    const ct_defaults *family = &schedule->target.family;
    for (int lanes = family->group_size; lanes >= CT_MAX(family->reduction_lanes, 2); lanes /= 2)
        ct_offer(list, &(ct_tile){.vector = 1, .group_rows = lanes, .group_columns = 1}, 0, "%d",
                 lanes);
}

static cleat_status check_shapes(const cleat_shape *const *inputs, int classes) {
    const cleat_shape *codes = inputs[CT_DETECTION_CODES], *scores = inputs[CT_DETECTION_SCORES];
    int anchors = codes->dims[1], columns = scores->dims[2];
    if (codes->rank != 3 || codes->dims[0] != 1 || anchors < 1 || codes->dims[2] < 4)
        return CT_INVALID("the boxes are %s, but must be [1, anchors, 4 or more]",
                          CT_SHAPE_TEXT(codes));
    if (!ct_same_shape(inputs[CT_DETECTION_ANCHORS], &CLEAT_SHAPE(anchors, 4)))
        return CT_INVALID("the anchors are %s, but must be [%d,4], as the boxes are",
                          CT_SHAPE_TEXT(inputs[CT_DETECTION_ANCHORS]), anchors);
    if (!ct_same_shape(scores, &CLEAT_SHAPE(1, anchors, columns)) || classes < 1 ||
        columns < classes || columns - classes > 1)
        return CT_INVALID("the scores are %s, but must be for %d anchors and %d classes, with or "
                          "without a background",
                          CT_SHAPE_TEXT(scores), anchors, classes);
    if (ct_elements(scores) > CT_MAX_ELEMENTS / 2)
        return CT_FAIL(CLEAT_ERROR_UNSUPPORTED, "about 2^30 scores or more");
    return CLEAT_OK;
}

static cleat_status prepare(const void *given, const cleat_shape *const *inputs, int input_count,
                            ct_operation *operation, cleat_shape *output) {
    (void)input_count;
    ct_detection_desc desc;
    CT_TRY(CT_READ_DESCRIPTOR(&desc, given));
    CT_TRY(check_shapes(inputs, desc.classes));
    if (desc.detections < 0 || desc.per_class < 0 || desc.labels < 1)
        return CT_INVALID("no count may be negative, and a detection needs a label");
    if (desc.detections > CT_MAX_DETECTIONS ||
        (int64_t)CT_MAX(desc.detections, 1) * desc.labels > CT_MAX_DETECTION_SLOTS)
        return CT_FAIL(CLEAT_ERROR_UNSUPPORTED, "more than %d detections, or %d labels in all",
                       CT_MAX_DETECTIONS, CT_MAX_DETECTION_SLOTS);
    desc.name = NULL;
    CT_SET_OWN(operation, &desc);
    *output = CLEAT_SHAPE(6 * desc.detections * desc.labels + 1);
    return CLEAT_OK;
}

static const ct_variant variants[] = {
    {"shared", propose_shared, emit},
    {"generic", NULL, emit},
};

const ct_operator ct_detection_op = {.name = "detection", .prepare = prepare, .variants = variants};
