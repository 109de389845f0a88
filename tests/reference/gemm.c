// Matrix multiplication.
#include "reference/reference.h"

// A batch of matrices as the product sees them, whichever way they are stored.
typedef struct matrices {
    const reference_cell *cells;
    bool transposed;
    int batch, rows, columns;
} matrices;

static matrices matrices_of(const reference_tensor *tensor, bool transposed) {
    const int *last_two = &tensor->shape.dims[tensor->shape.rank - 2];
    matrices result = {tensor->cells, transposed, 1, last_two[transposed], last_two[!transposed]};
    for (int axis = 0; axis < tensor->shape.rank - 2; axis++)
        result.batch *= tensor->shape.dims[axis];
    return result;
}

static reference_cell element(const matrices *from, int item, int row, int column) {
    int start = from->batch == 1 ? 0 : item * from->rows * from->columns;
    int within = from->transposed ? column * from->rows + row : row * from->columns + column;
    return from->cells[start + within];
}

static reference_cell scaled(reference_cell cell, double factor) {
    return reference_near(cell.value * factor, cell.error * (factor < 0 ? -factor : factor));
}

reference_tensor reference_gemm(ct_arena *arena, const void *descriptor,
                                const reference_tensor *const *operands) {
    const cleat_gemm_desc *desc = descriptor;
    const reference_tensor *c = reference_real(arena, operands[2]);
    const reference_tensor *bias = reference_real(arena, operands[3]);
    matrices a = matrices_of(reference_real(arena, operands[0]), desc->transpose_a);
    matrices b = matrices_of(reference_real(arena, operands[1]), desc->transpose_b);
    int M = a.rows, N = b.columns, K = a.columns;
    double alpha = desc->alpha ? *desc->alpha : 1;

    bool batch_from_b =
        a.batch == 1 && (b.batch != 1 || operands[1]->shape.rank > operands[0]->shape.rank);
    cleat_shape shape = operands[batch_from_b]->shape;
    shape.dims[shape.rank - 2] = M;
    shape.dims[shape.rank - 1] = N;

    reference_tensor output = reference_zeros(arena, shape);
    for (int i = 0; i < output.count; i++) {
        int item = i / (M * N), row = i / N % M, column = i % N;
        reference_sum sum = {0};
        for (int k = 0; k < K; k++)
            reference_add_product(&sum, scaled(element(&a, item, row, k), alpha),
                                  element(&b, item, k, column));
        if (desc->beta != 0)
            reference_add_product(&sum, c->cells[i], reference_exact(desc->beta));
        if (bias)
            reference_add_product(&sum, bias->cells[column], reference_exact(1));
        output.cells[i] =
            reference_activate(desc->activation, desc->activation_params, reference_total(&sum));
    }
    return output;
}
