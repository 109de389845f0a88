#include "outputs.h"

#include "model_report.h"
#include "npy.h"

#include <math.h>
#include <stdlib.h>

void **outputs_create(const cleat_plan *plan) {
    int count = cleat_plan_output_count(plan);
    void **arrays = tool_allocate((size_t)count + 1, sizeof *arrays);
    for (int i = 0; i < count; i++) {
        const cleat_tensor_desc *output = cleat_plan_output(plan, i);
        arrays[i] = host_array_create(output->dtype, &output->shape).data;
    }
    return arrays;
}

void outputs_free(void **arrays) {
    for (int i = 0; arrays && arrays[i]; i++)
        free(arrays[i]);
    free(arrays);
}

tool_status outputs_save(const cleat_plan *plan, void *const *arrays, const char *folder) {
    tool_status status = TOOL_OK;
    for (int i = 0; i < cleat_plan_output_count(plan) && status == TOOL_OK; i++) {
        const cleat_tensor_desc *output = cleat_plan_output(plan, i);
        tool_text path = {0};
        tool_append(&path, "%s/%d.npy", folder, i);
        status = npy_write(path.bytes, &(host_array){output->dtype, output->shape, arrays[i]});
        tool_text_free(&path);
    }
    return status;
}

float *outputs_real_values(const cleat_tensor_desc *output, const void *array) {
    float *values = tool_allocate((size_t)cleat_shape_elements(&output->shape), sizeof *values);
    cleat_array_to_floats(output, array, values);
    return values;
}

static void print_summary(int index, const cleat_tensor_desc *output, const void *array) {
    int count = (int)cleat_shape_elements(&output->shape);
    float *values = outputs_real_values(output, array);
    float least = INFINITY, greatest = -INFINITY;
    int not_finite = 0;
    for (int i = 0; i < count; i++) {
        least = fminf(least, values[i]);
        greatest = fmaxf(greatest, values[i]);
        not_finite += !isfinite(values[i]);
    }
    free(values);
    tool_print("Output %d: \"%s\", %s %s", index, output->name, cleat_dtype_name(output->dtype),
               tool_shape_text(&output->shape).text);
    if (least <= greatest)
        tool_print(", from %g to %g", least, greatest);
    tool_print("\n");
    if (not_finite)
        tool_note("warning: %d of the %d values of output %d are NaN or infinite", not_finite,
                  count, index);
}

void outputs_print(const cleat_plan *plan, void *const *arrays) {
    for (int i = 0; i < cleat_plan_output_count(plan); i++)
        print_summary(i, cleat_plan_output(plan, i), arrays[i]);
}

void outputs_describe(const cleat_plan *plan, cJSON *results) {
    cJSON *entries = cJSON_AddArrayToObject(results, "outputs");
    for (int i = 0; i < cleat_plan_output_count(plan); i++)
        model_add_tensor(entries, cleat_plan_output(plan, i));
}
