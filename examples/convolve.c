// A convolution from host arrays: Sobel's filter finds the vertical edges of a small picture.
#include <cleat/cleat.h>

#include <stdio.h>

int main(void) {
    const float picture[4][6] = {
        {0, 0, 1, 1, 0, 0},
        {0, 0, 2, 2, 0, 0},
        {0, 0, 3, 3, 0, 0},
        {0, 0, 4, 4, 0, 0},
    };
    const float sobel[3][3] = {{-1, 0, 1}, {-2, 0, 2}, {-1, 0, 1}};
    float edges[4][6];

    // An operand with data is a constant. One without is supplied with each run.
    cleat_tensor_desc input = CLEAT_TENSOR(.shape = CLEAT_SHAPE(1, 4, 6, 1));
    cleat_tensor_desc filter = CLEAT_TENSOR(.shape = CLEAT_SHAPE(1, 3, 3, 1), .data = sobel);
    cleat_conv2d_desc desc = CLEAT_CONV2D(.padding = CLEAT_PAD_SAME);

    cleat_context *context = NULL;
    cleat_plan *plan = NULL;
    bool failed = cleat_context_create(NULL, &context) ||
                  cleat_conv2d_create(context, &desc, &input, &filter, NULL, &plan) ||
                  cleat_plan_run_host(plan, (const void *[]){picture}, (void *[]){edges});
    if (failed)
        fprintf(stderr, "%s\n", cleat_last_error());
    for (int y = 0; y < 4 && !failed; y++)
        for (int x = 0; x < 6; x++)
            printf("%4g%s", edges[y][x], x == 5 ? "\n" : "");

    cleat_plan_destroy(plan);
    cleat_context_destroy(context);
    return failed;
}
