#include "outputs.h"

#include "model_report.h"

#include <math.h>
#include <stdlib.h>

enum { TOP_COUNT = 5, SCORE_DIGITS = 9 }; // Nine digits tell any two floats apart.

tool_status outputs_save(const cleat_plan *plan, const host_array *arrays, const char *folder) {
    tool_status status = TOOL_OK;
    for (int i = 0; i < cleat_plan_output_count(plan) && status == TOOL_OK; i++) {
        tool_text path = {0};
        tool_append(&path, "%s/%d.npy", folder, i);
        status = npy_write(path.bytes, &arrays[i]);
        tool_text_free(&path);
    }
    return status;
}

// The real numbers that an output stands for, from tool_allocate.
static float *real_values(const cleat_tensor_desc *output, const host_array *array) {
    float *values = tool_allocate((size_t)cleat_shape_elements(&output->shape), sizeof *values);
    cleat_array_to_floats(output, array->data, values);
    return values;
}

static void print_summary(int index, const cleat_tensor_desc *output, const host_array *array) {
    int count = (int)cleat_shape_elements(&array->shape);
    float *values = real_values(output, array);
    float least = INFINITY, greatest = -INFINITY;
    int not_finite = 0;
    for (int i = 0; i < count; i++) {
        least = fminf(least, values[i]);
        greatest = fmaxf(greatest, values[i]);
        not_finite += !isfinite(values[i]);
    }
    free(values);
    tool_print("Output %d: \"%s\", %s %s", index, output->name, cleat_dtype_name(array->dtype),
               tool_shape_text(&array->shape).text);
    if (least <= greatest)
        tool_print(", from %g to %g", least, greatest);
    tool_print("\n");
    if (not_finite)
        tool_note("warning: %d of the %d values of output %d are NaN or infinite", not_finite,
                  count, index);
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

static void report_top(const float *scores, int class_count, const label_list *labels,
                       cJSON *entries) {
    int best[TOP_COUNT + 1];
    int count = find_best(scores, class_count, best);
    tool_table table = {.columns = "rrl", .indent = 2};
    tool_table_headings(&table, labels->count ? "class|score|label" : "class|score|");
    for (int i = 0; i < count; i++) {
        const char *label = labels_name(labels, best[i]);
        cJSON *entry = tool_json_append(entries);
        cJSON_AddNumberToObject(entry, "index", best[i]);
        tool_json_add_string(entry, "label", label);
        tool_json_add_rounded(entry, "score", scores[best[i]], SCORE_DIGITS);
        tool_table_cell(&table, "%d", best[i]);
        tool_table_cell(&table, "%.4f", scores[best[i]]);
        tool_table_cell(&table, "%s", label ? label : "");
    }
    tool_print("\n");
    tool_table_print(&table);
}

void outputs_report(const cleat_plan *plan, const host_array *arrays, label_list *labels,
                    cJSON *results) {
    cJSON *entries = cJSON_AddArrayToObject(results, "outputs");
    for (int i = 0; i < cleat_plan_output_count(plan); i++) {
        const cleat_tensor_desc *output = cleat_plan_output(plan, i);
        model_add_tensor(entries, output);
        print_summary(i, output, &arrays[i]);
    }
    int class_count = count_classes(plan);
    if (class_count) {
        labels_match(labels, class_count);
        float *scores = real_values(cleat_plan_output(plan, 0), arrays);
        report_top(scores, class_count, labels, cJSON_AddArrayToObject(results, "top"));
        free(scores);
    } else if (labels->count) {
        tool_note("warning: --labels is not used, since the result is not one vector of scores. "
                  "For a batch, save the scores with --output");
    }
}
