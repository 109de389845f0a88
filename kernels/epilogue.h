// What follows a sum of products, in the kernel that made it:
//   output = activation(alpha * sum + bias + beta * residual)
// The residual may have fewer columns than the output, or none; the rest count as 0.
//   SLOPES  1 if the activation is a PReLU with a slope for each column
#ifndef EPILOGUE_H
#define EPILOGUE_H

#include "activation.h"

// `factors` is alpha, beta and the activation's two parameters. The residual may be the output.
#define EPILOGUE_PARAMETERS                                                                        \
    OUTPUT(output), INPUT(residual), SOURCE(bias), SOURCE(slopes), float4 factors,                 \
        int residual_columns

typedef struct epilogue {
    global float *output;
    const global float *residual, *bias, *slopes;
    int output_stride, residual_stride, residual_columns;
    float4 factors;
} epilogue;

#define DECLARE_EPILOGUE(name)                                                                     \
    const epilogue name = {DATA(output),   DATA(residual),   DATA(bias),       DATA(slopes),       \
                           STRIDE(output), STRIDE(residual), residual_columns, factors}

// What all rows share at one vector of columns.
typedef struct column_terms {
    int column, count;
    floatv bias, slopes;
} column_terms;

// `count` is the number of columns from `column` to the end of the product, at least 1.
// The result is not returned, because Oclgrind cannot run the code that LLVM makes for that.
void load_column_terms(column_terms *terms, const epilogue *e, int column, int count) {
    terms->column = column;
    terms->count = count;
    terms->bias = load_lanes(e->bias + column, count);
#if SLOPES
    terms->slopes = load_lanes(e->slopes + column, count);
#endif
}

void store_result(const epilogue *e, const column_terms *terms, int row, floatv sum) {
    floatv value = sum * e->factors.x + terms->bias;
    int column = terms->column;
    if (column < e->residual_columns)
        value += e->factors.y * load_lanes(e->residual + (row * e->residual_stride + column),
                                           min(terms->count, e->residual_columns - column));
#if SLOPES
    value = prelu(value, terms->slopes);
#else
    value = ACTIVATION(value, e->factors.zw);
#endif
    store_lanes(value, e->output + (row * e->output_stride + column), terms->count);
}

#endif
