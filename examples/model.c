// Runs a model of one input and one float32 output, and prints the output. The input is a file of
// raw elements, as NumPy's tofile() writes.
#include <cleat/cleat.h>

#include <stdio.h>
#include <stdlib.h>

static size_t bytes_of(const cleat_tensor_desc *tensor) {
    return (size_t)cleat_shape_elements(&tensor->shape) * cleat_dtype_size(tensor->dtype);
}

static bool read_exactly(const char *path, void *data, size_t size) {
    FILE *file = fopen(path, "rb");
    if (!file)
        return false;
    bool fits = fread(data, 1, size, file) == size && fgetc(file) == EOF;
    fclose(file);
    return fits;
}

// Returns NULL, or what went wrong.
static const char *run(cleat_plan *plan, const char *input_path) {
    const cleat_tensor_desc *in = cleat_plan_input(plan, 0), *out = cleat_plan_output(plan, 0);
    if (cleat_plan_input_count(plan) != 1 || cleat_plan_output_count(plan) != 1 ||
        out->dtype != CLEAT_FLOAT32)
        return "this example takes only models of one input and one float32 output";
    void *input = malloc(bytes_of(in));
    float *output = malloc(bytes_of(out));
    const char *problem = NULL;
    if (!input || !output)
        problem = "out of memory";
    else if (!read_exactly(input_path, input, bytes_of(in)))
        problem = "the input file is missing, or is not the size of the model's input";
    else if (cleat_plan_run_host(plan, (const void *[]){input}, (void *[]){output}) != CLEAT_OK)
        problem = cleat_last_error();
    for (int64_t i = 0; !problem && i < cleat_shape_elements(&out->shape); i++)
        printf("%g\n", output[i]);
    free(output);
    free(input);
    return problem;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fprintf(stderr, "usage: %s MODEL.tflite INPUT\n", argv[0]);
        return 2;
    }
    cleat_model *model = NULL;
    cleat_context *context = NULL;
    cleat_plan *plan = NULL;
    bool failed = cleat_model_open(&CLEAT_MODEL(.path = argv[1]), &model) ||
                  cleat_context_create(NULL, &context) ||
                  cleat_model_compile(context, model, NULL, &plan);
    const char *problem = failed ? cleat_last_error() : run(plan, argv[2]);
    if (problem)
        fprintf(stderr, "%s\n", problem);

    cleat_plan_destroy(plan);
    cleat_context_destroy(context);
    cleat_model_destroy(model);
    return problem != NULL;
}
