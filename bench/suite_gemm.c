// Both matrices are supplied with each run, so any packing of them is inside the time.
#include "suite.h"

// BLAS's letters for whether A and B are transposed. They count in binary.
static const char *word(int index) {
    static const char *const words[] = {"nn", "nt", "tn", "tt", NULL};
    return words[index];
}

static tool_status from_numbers(const int *numbers, int transposes, workload *work) {
    work->gemm =
        (gemm_shape){numbers[0], numbers[1], numbers[2], 1, transposes >= 2, transposes % 2 == 1};
    return TOOL_OK;
}

static cleat_shape matrices(int batch, int rows, int columns, bool transposed) {
    int outer = transposed ? columns : rows;
    int inner = transposed ? rows : columns;
    return batch > 1 ? CLEAT_SHAPE(batch, outer, inner) : CLEAT_SHAPE(outer, inner);
}

static problem describe(const workload *work) {
    const gemm_shape *shape = &work->gemm;
    int transposes = 2 * shape->transpose_a + shape->transpose_b;
    return (problem){
        .text = suite_shape_text((int[]){shape->m, shape->n, shape->k}, 3,
                                 transposes ? word(transposes) : NULL),
        .operands = {matrices(shape->batch, shape->m, shape->k, shape->transpose_a),
                     matrices(shape->batch, shape->k, shape->n, shape->transpose_b)},
        .input_count = 2,
        .spread = 1,
        .output = matrices(shape->batch, shape->m, shape->n, false),
        .terms = shape->k,
    };
}

static cleat_status create_plan(cleat_context *context, const workload *work,
                                const cleat_tensor_desc *operands, cleat_plan **plan) {
    cleat_gemm_desc desc = CLEAT_GEMM(.name = work->name, .transpose_a = work->gemm.transpose_a,
                                      .transpose_b = work->gemm.transpose_b);
    return cleat_gemm_create(context, &desc, &operands[0], &operands[1], NULL, NULL, plan);
}

static expectation expect(const workload *work, float *const *operands, int index) {
    const gemm_shape *shape = &work->gemm;
    int column = index % shape->n;
    int row = index / shape->n % shape->m;
    int product = index / shape->n / shape->m;
    const float *a = operands[0] + product * shape->m * shape->k;
    const float *b = operands[1] + product * shape->k * shape->n;
    exact_sum sum = {0};
    for (int i = 0; i < shape->k; i++)
        sum_add(&sum, (double)a[shape->transpose_a ? i * shape->m + row : row * shape->k + i] *
                          b[shape->transpose_b ? column * shape->k + i : i * shape->n + column]);
    return sum_expectation(sum);
}

const suite gemm_suite = {
    .name = "gemm",
    .workloads = gemm_workloads,
    .shape_syntax = "M,N,K",
    .number_count = 3,
    .word = word,
    .from_numbers = from_numbers,
    .describe = describe,
    .create_plan = create_plan,
    .expect = expect,
    .create_peer = peer_create_gemm,
};
