#include "results.h"

#include "draw.h"
#include "outputs.h"

#include <math.h>
#include <stdlib.h>

// Nine digits tell any two floats apart.
enum { TOP_COUNT = 5, SCORE_DIGITS = 9, PIXEL_DIGITS = 6, SHARE_DIGITS = 4 };

static const char *const keys[] = {
    [RESULT_TOP] = "top", [RESULT_DETECTIONS] = "detections", [RESULT_SEGMENTS] = "segments"};

static tool_status refuse_drawing(const result_reader *reader) {
    return tool_fail(TOOL_BAD_INPUT,
                     "%s has nothing to draw. --draw takes a detector (Darknet's yolo or region "
                     "layers, or TFLite_Detection_PostProcess) or a segmenter (one output, in the "
                     "picture's proportions): for other models, save the outputs with --output",
                     reader->request->common.operands.items[0]);
}

// Where the picture sets the input's size, only the plan will know the output's.
static bool may_be_segmenter(const cleat_model *model) {
    const cleat_tensor_desc *input = cleat_model_input(model, 0),
                            *output = cleat_model_output(model, 0);
    if (!input || cleat_model_describe(model)->output_count != 1)
        return false;
    return input_is_sized_by_picture(model, 0) ? output->shape.rank >= 3
                                               : segments_recognise(input, output);
}

tool_status results_open(result_reader *reader, const run_request *request,
                         const cleat_model *model) {
    *reader = (result_reader){.request = request, .model = model};
    bool detects = cleat_model_detection_classes(model) > 0;
    if (request->drawing_path && !detects && !may_be_segmenter(model))
        return refuse_drawing(reader);
    if (request->threshold && !detects)
        tool_note("warning: --threshold is not used, since the model is no detector");
    return request->labels_path ? labels_read(request->labels_path, &reader->labels) : TOOL_OK;
}

void results_close(result_reader *reader) {
    labels_free(&reader->labels);
}

// The length of a model's only output if that is one vector of scores, and otherwise 0.
static int count_classes(const cleat_plan *plan) {
    const cleat_tensor_desc *output = cleat_plan_output(plan, 0);
    bool scores = output->dtype == CLEAT_FLOAT32 || output->dtype == CLEAT_FLOAT16 ||
                  output->quantisation.scale != 0;
    if (cleat_plan_output_count(plan) != 1 || !scores || !output->shape.rank)
        return 0;
    int length = output->shape.dims[output->shape.rank - 1];
    return length > 1 && length == cleat_shape_elements(&output->shape) ? length : 0;
}

static bool is_batch(const cleat_tensor_desc *tensor) {
    return tensor->shape.rank == 4 && tensor->shape.dims[0] != 1;
}

// A map could as well be depth or another picture, so it takes --draw or --labels to make it one of
// classes.
static result_kind find_kind(const result_reader *reader, const cleat_plan *plan,
                             int *label_count) {
    const cleat_tensor_desc *input = cleat_plan_input(plan, 0),
                            *output = cleat_plan_output(plan, 0);
    if (!output || is_batch(output))
        return RESULT_NONE;
    *label_count = cleat_model_detection_classes(reader->model);
    if (*label_count)
        return RESULT_DETECTIONS;
    *label_count = count_classes(plan);
    if (*label_count)
        return RESULT_TOP;
    bool wanted = reader->request->drawing_path || reader->labels.count;
    if (!wanted || !input || is_batch(input) || cleat_plan_output_count(plan) != 1 ||
        !segments_recognise(input, output))
        return RESULT_NONE;
    *label_count = segments_label_count(input, output, &reader->labels);
    return RESULT_SEGMENTS;
}

tool_status results_use_plan(result_reader *reader, const cleat_plan *plan) {
    bool is_first = !reader->plan;
    int label_count = 0;
    result_kind kind = find_kind(reader, plan, &label_count);
    if (reader->request->drawing_path && kind != RESULT_DETECTIONS && kind != RESULT_SEGMENTS)
        return refuse_drawing(reader);
    reader->plan = plan;
    reader->kind = kind;
    if (is_first && label_count)
        labels_match(&reader->labels, label_count);
    if (is_first && reader->kind == RESULT_NONE && reader->labels.count)
        tool_note("warning: --labels is not used, since the result is not one picture's scores, "
                  "boxes or map. For a batch, save the outputs with --output");
    return TOOL_OK;
}

static cJSON *add_class(cJSON *entries, const char *key, int class_index, const char *label) {
    cJSON *entry = tool_json_append(entries);
    cJSON_AddNumberToObject(entry, key, class_index);
    tool_json_add_string(entry, "label", label);
    return entry;
}

// Fills `best` with the classes of the highest scores, and returns their number. NaN comes last,
// and of equal scores the first class wins.
static int find_best(const float *scores, int class_count, int best[TOP_COUNT + 1]) {
    int count = 0;
    for (int i = 0; i < class_count; i++) {
        int place = count;
        for (; place > 0 && !isnan(scores[i]) && !(scores[best[place - 1]] >= scores[i]); place--)
            best[place] = best[place - 1];
        best[place] = i;
        count += count < TOP_COUNT;
    }
    return count;
}

static void add_top(const result_reader *reader, const void *array, cJSON *entries) {
    float *scores = outputs_real_values(cleat_plan_output(reader->plan, 0), array);
    int best[TOP_COUNT + 1];
    int count = find_best(scores, count_classes(reader->plan), best);
    for (int i = 0; i < count; i++) {
        cJSON *entry = add_class(entries, "index", best[i], labels_name(&reader->labels, best[i]));
        tool_json_add_rounded(entry, "score", scores[best[i]], SCORE_DIGITS);
    }
    free(scores);
}

static void add_detections(result_reader *reader, const cleat_detection_list *list,
                           cJSON *entries) {
    int count = cleat_detection_list_count(list);
    for (int i = 0; i < count; i++) {
        const cleat_detection *found = cleat_detection_list_get(list, i);
        cJSON *entry = add_class(entries, "class", found->class_index,
                                 labels_name(&reader->labels, found->class_index));
        tool_json_add_rounded(entry, "score", found->score, SCORE_DIGITS);
        cJSON *box = cJSON_AddArrayToObject(entry, "box");
        for (int edge = 0; edge < 4; edge++)
            cJSON_AddItemToArray(box,
                                 cJSON_CreateNumber(tool_round(found->box[edge], PIXEL_DIGITS)));
    }
    if (count == CLEAT_DETECT_DEFAULT_LIMIT && !reader->was_cut_short)
        tool_note("only a picture's %d best detections are given: raise --threshold", count);
    reader->was_cut_short |= count == CLEAT_DETECT_DEFAULT_LIMIT;
}

static void add_segments(const segment_map *map, cJSON *entries) {
    for (const segment *part = map->segments; part < map->segments + map->segment_count; part++)
        tool_json_add_rounded(add_class(entries, "class", part->class_index, part->label), "share",
                              part->share, SHARE_DIGITS);
}

tool_status results_add(result_reader *reader, void *const *outputs, const run_input *input,
                        const char *drawing, cJSON *entry) {
    if (reader->kind == RESULT_NONE)
        return TOOL_OK;
    cJSON *entries = cJSON_AddArrayToObject(entry, keys[reader->kind]);
    tool_status status = TOOL_OK;
    if (reader->kind == RESULT_TOP) {
        add_top(reader, outputs[0], entries);
    } else if (reader->kind == RESULT_DETECTIONS) {
        cleat_detection_list *list = NULL;
        cleat_detect_desc desc = CLEAT_DETECT(.width = input->width, .height = input->height,
                                              .letterbox = input->applied.letterbox,
                                              .threshold = reader->request->threshold);
        TOOL_TRY(tool_check(
            cleat_detection_list_create(reader->model, reader->plan, outputs, &desc, &list)));
        add_detections(reader, list, entries);
        status = drawing ? draw_detections(&input->image, list, &reader->labels, drawing) : TOOL_OK;
        cleat_detection_list_destroy(list);
    } else {
        segment_map map = segments_read(reader->plan, outputs[0], input, &reader->labels);
        add_segments(&map, entries);
        status = drawing ? draw_segments(&input->image, &map, drawing) : TOOL_OK;
        segments_free(&map);
    }
    if (drawing && status == TOOL_OK)
        cJSON_AddStringToObject(entry, "drawing", drawing);
    return status;
}

// An entry's members are its class, its label, its score or share, and perhaps its box.
static void add_row(tool_table *table, const cJSON *entry) {
    const cJSON *label = cJSON_GetArrayItem(entry, 1), *edge = NULL;
    tool_table_cell(table, "%d", cJSON_GetArrayItem(entry, 0)->valueint);
    tool_table_cell(table, "%.4f", cJSON_GetArrayItem(entry, 2)->valuedouble);
    cJSON_ArrayForEach(edge, cJSON_GetArrayItem(entry, 3)) {
        tool_table_cell(table, "%.0f", edge->valuedouble);
    }
    tool_table_cell(table, "%s", cJSON_IsString(label) ? label->valuestring : "");
}

void results_print(const result_reader *reader, const cJSON *entry) {
    if (reader->kind == RESULT_NONE)
        return;
    const cJSON *entries = cJSON_GetObjectItem(entry, keys[reader->kind]), *row = NULL;
    bool boxes = reader->kind == RESULT_DETECTIONS;
    if (cJSON_GetArraySize(entries) > 0) {
        tool_table table = {.columns = boxes ? "rrrrrrl" : "rrl", .indent = 2};
        tool_table_headings(&table,
                            reader->kind == RESULT_SEGMENTS ? "class|share" : "class|score");
        if (boxes)
            tool_table_headings(&table, "left|top|right|bottom");
        tool_table_cell(&table, "%s", reader->labels.count ? "label" : "");
        cJSON_ArrayForEach(row, entries) {
            add_row(&table, row);
        }
        tool_table_print(&table);
    } else {
        const float *threshold = reader->request->threshold;
        tool_print("  Nothing has a score of %g or more.\n",
                   threshold ? *threshold : CLEAT_DETECT_DEFAULT_THRESHOLD);
    }
    const cJSON *drawing = cJSON_GetObjectItem(entry, "drawing");
    if (drawing)
        tool_print("Drawn in %s\n", drawing->valuestring);
}
