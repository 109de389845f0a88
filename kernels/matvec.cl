// GEMM with very few rows or columns, which is bound by memory and reads the weights as they lie.
// A cell is TILE_VECTORS vectors of one row of the output, and its LANES work-items share the
// depth.
//   DOTS          1 if the weights are contiguous along the depth, 0 if along the columns
//   TILE_VECTORS  1 with DOTS
#define EPILOGUE_ROWS 1
#include "lanes.h"
#include "product.h"

#if DOTS
// A GPU has arithmetic to spare here, but Fermi has no registers for vectors of sums.
#if CPU
typedef floatv running_sum;
#define FOLD(products) (products)
#define TOTAL(sum) combine_vector(sum, SUM)
#else
typedef float running_sum;
#define FOLD(products) combine_vector(products, SUM)
#define TOTAL(sum) (sum)
#endif

// One dot product for each lane of the result. Columns past the end repeat the last.
HELPER floatv add_products(const product *p, left_pointer a, right_pointer b, int stride,
                           int column) {
    USE_FACTORS(p);
    right_pointer columns[VEC];
    running_sum sums[VEC];
#pragma unroll
    for (int j = 0; j < VEC; j++) {
        columns[j] = b + min(column + j, p->columns - 1) * stride;
        sums[j] = 0.0f;
    }
    int whole = p->depth / VEC * VEC;
#if !CPU
    // Unrolled, its loads would not fit Fermi's registers.
#pragma nounroll
#endif
    for (int k = lane_index() * VEC; k < whole; k += LANES * VEC) {
        floatv left = LOAD_VECTOR(input, a + k);
#pragma unroll
        for (int j = 0; j < VEC; j++)
            sums[j] += FOLD(left * LOAD_VECTOR(weights, columns[j] + k));
    }
    float totals[VEC];
#pragma unroll
    for (int j = 0; j < VEC; j++)
        totals[j] = TOTAL(sums[j]);
#pragma nounroll
    for (int k = whole + lane_index(); k < p->depth; k += LANES)
#pragma unroll
        for (int j = 0; j < VEC; j++)
            totals[j] += LOAD_ONE(input, a + k) * LOAD_ONE(weights, columns[j] + k);
    return GATHER(totals);
}
#endif

// `cells` holds the cells in a row, and in the whole launch.
SHARING_KERNEL void matvec_kernel(PRODUCT_PARAMETERS, int2 cells) {
    DECLARE_SHARED(shared);
    DECLARE_PRODUCT(p);
    DECLARE_EPILOGUE(e);
    // Work-items past the end repeat the last cell, so that all reach the barriers.
    int cell = min(cell_index(), cells.y - 1);
    int column = cell % cells.x * (TILE_VECTORS * VEC);
    int row = cell / cells.x % p.rows, batch = cell / cells.x / p.rows;
    left_pointer a = DATA(input) + (batch * p.input_step + row * STRIDE(input));
    right_pointer b = DATA(weights) + batch * p.weights_step;

    floatv sums[TILE_VECTORS];
#if DOTS
    sums[0] = add_products(&p, a, b, STRIDE(weights), column);
#else
#pragma unroll
    for (int j = 0; j < TILE_VECTORS; j++)
        sums[j] = 0.0f;
    for (int k = lane_index(); k < p.depth; k += LANES) {
        float left = LOAD_ONE(input, a + k);
#pragma unroll
        for (int j = 0; j < TILE_VECTORS; j++) {
            int first = column + j * VEC;
            if (j == 0 || first < p.columns)
                sums[j] += left * LOAD_LANES(weights, b + (k * STRIDE(weights) + first),
                                             p.columns - first);
        }
    }
#endif
#pragma unroll
    for (int j = 0; j < TILE_VECTORS; j++) {
        floatv sum = combine_lanes(shared, sums[j], SUM);
        int first = column + j * VEC;
        if (lane_index() == 0 && cell_index() < cells.y && first < p.columns)
            store_results(&e, &sum, batch * p.row_step + row, 1, batch * p.column_step + first,
                          p.columns - first);
    }
}
