// The three routines of CLBlast that Cleat calls, computed on the host. Like CLBlast's, they check
// each matrix against its buffer, and use a workspace from its start.
#include "internal.h"

#include <stdlib.h>

enum { ROW_MAJOR = 101, TRANSPOSED = 112, BAD_MATRIX = -1011, SMALL_WORKSPACE = -2050 };

typedef struct matrix {
    cl_mem buffer;
    size_t offset, stride;
    bool transposed;
    float *values; // From its first element to its last.
    size_t bytes;
} matrix;

static int fetch(cl_command_queue queue, matrix *m, size_t rows, size_t columns) {
    size_t length = m->transposed ? rows : columns, lines = m->transposed ? columns : rows;
    m->bytes = ((lines - 1) * m->stride + length) * sizeof(float);
    m->values = malloc(m->bytes);
    if (!m->values)
        give_up("cannot multiply", "memory ran out");
    bool read = m->stride >= length &&
                real.api.clEnqueueReadBuffer(queue, m->buffer, CL_TRUE, m->offset * sizeof(float),
                                             m->bytes, m->values, 0, NULL, NULL) == CL_SUCCESS;
    return read ? CL_SUCCESS : BAD_MATRIX;
}

static float *at(const matrix *m, size_t row, size_t column) {
    return m->values + (m->transposed ? column * m->stride + row : row * m->stride + column);
}

static size_t workspace_bytes(size_t m, size_t n) {
    return m * n > 1 ? m * n * sizeof(float) : 0;
}

// It is left full of NaN.
static int use_workspace(cl_command_queue queue, cl_mem workspace, size_t bytes) {
    if (bytes == 0)
        return CL_SUCCESS;
    unsigned char *filling = malloc(bytes);
    if (!filling)
        give_up("cannot multiply", "memory ran out");
    for (size_t i = 0; i < bytes; i++)
        filling[i] = 0xff;
    cl_int code =
        real.api.clEnqueueWriteBuffer(queue, workspace, CL_TRUE, 0, bytes, filling, 0, NULL, NULL);
    free(filling);
    return code == CL_SUCCESS ? CL_SUCCESS : SMALL_WORKSPACE;
}

static void multiply(const matrix *a, const matrix *b, const matrix *c, const size_t sizes[3],
                     float alpha, float beta) {
    for (size_t i = 0; i < sizes[0]; i++) {
        for (size_t j = 0; j < sizes[1]; j++) {
            double sum = 0;
            for (size_t k = 0; k < sizes[2]; k++)
                sum += (double)*at(a, i, k) * *at(b, k, j);
            *at(c, i, j) = (float)(alpha * sum) + (beta != 0 ? beta * *at(c, i, j) : 0);
        }
    }
}

CL_API_ENTRY int CLBlastSgemmWithTempBuffer(int layout, int transpose_a, int transpose_b, size_t m,
                                            size_t n, size_t k, float alpha, cl_mem a_buffer,
                                            size_t a_offset, size_t a_stride, cl_mem b_buffer,
                                            size_t b_offset, size_t b_stride, float beta,
                                            cl_mem c_buffer, size_t c_offset, size_t c_stride,
                                            cl_command_queue *queue, cl_event *event,
                                            cl_mem workspace) {
    BEGIN();
    if (layout != ROW_MAJOR || m == 0 || n == 0 || k == 0)
        return CL_INVALID_VALUE;
    raise_counter("largest product", (long)(m * n * k));
    matrix a = {a_buffer, a_offset, a_stride, .transposed = transpose_a == TRANSPOSED};
    matrix b = {b_buffer, b_offset, b_stride, .transposed = transpose_b == TRANSPOSED};
    matrix c = {c_buffer, c_offset, c_stride, .transposed = false};
    int code = use_workspace(*queue, workspace, workspace_bytes(m, n));
    code = code ? code : fetch(*queue, &a, m, k);
    code = code ? code : fetch(*queue, &b, k, n);
    code = code ? code : fetch(*queue, &c, m, n);
    if (code == CL_SUCCESS) {
        multiply(&a, &b, &c, (size_t[]){m, n, k}, alpha, beta);
        code = clEnqueueWriteBuffer(*queue, c_buffer, CL_TRUE, c_offset * sizeof(float), c.bytes,
                                    c.values, 0, NULL, event);
    }
    free(a.values);
    free(b.values);
    free(c.values);
    return code;
}

CL_API_ENTRY int CLBlastSGemmTempBufferSize(int layout, int transpose_a, int transpose_b, size_t m,
                                            size_t n, size_t k, size_t a_offset, size_t a_stride,
                                            size_t b_offset, size_t b_stride, size_t c_offset,
                                            size_t c_stride, cl_command_queue *queue,
                                            size_t *bytes) {
    BEGIN();
    (void)layout, (void)transpose_a, (void)transpose_b, (void)k, (void)a_offset, (void)a_stride;
    (void)b_offset, (void)b_stride, (void)c_offset, (void)c_stride, (void)queue;
    *bytes = workspace_bytes(m, n);
    return CL_SUCCESS;
}

CL_API_ENTRY int CLBlastClearCache(void) {
    BEGIN();
    return CL_SUCCESS;
}
