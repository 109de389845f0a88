// GEMM and convolution with blocks of both operands staged in local memory.
//
// A work-group makes BLOCK_M x BLOCK_N outputs, and each of its work-items TILE_M x TILE_N of them,
// in 4 x 4 squares spread so that neighbours read neighbouring vectors of local memory. While one
// slice of the depth is multiplied, the next is on its way into registers. The weights are packed
// as [panel][depth][BLOCK_N], with zeros past the last column and up to a whole slice.
//   TILE_M, TILE_N    outputs of a work-item, multiples of 4
//   GROUP_M, GROUP_N  work-items along the rows and the columns
//   SLICE             steps of the depth staged at once
// With ALIGNED, the input is loaded four steps at a time.
#define EPILOGUE_ROWS 4
#include "product.h"

#define BLOCK_M (GROUP_M * TILE_M)
#define BLOCK_N (GROUP_N * TILE_N)
#define GROUP_SIZE (GROUP_M * GROUP_N)
// The left block is stored transposed; a vector of padding spreads its stores over the banks.
#define LEFT_PITCH (BLOCK_M / 4 + 1)

#if ALIGNED
#define PIECE 4
#define FETCH_PIECE FETCH(packed, input)
typedef FETCHED_VECTOR(input) piece;
#else
#define PIECE 1
#define FETCH_PIECE FETCH(one, input)
typedef FETCHED(input) piece;
#endif
// A work-item stages the same steps of LEFT_LOADS rows, which lie PASS_ROWS apart.
#define ROW_PIECES (SLICE / PIECE)
#define PASS_ROWS (GROUP_SIZE / ROW_PIECES)
#define LEFT_LOADS ((BLOCK_M + PASS_ROWS - 1) / PASS_ROWS)
#define RIGHT_VECTORS (SLICE * BLOCK_N / 4)
#define RIGHT_LOADS ((RIGHT_VECTORS + GROUP_SIZE - 1) / GROUP_SIZE)

typedef float4 tile[TILE_N / 4][TILE_M];

// Where a work-item reads the left matrix next.
typedef struct cursor {
    int k;
#if WINDOWED
    int tap_y, tap_x; // With these, `k` counts within the tap.
    corner corners[LEFT_LOADS];
#else
    int offsets[LEFT_LOADS];
#endif
} cursor;

typedef struct staging {
    piece left[LEFT_LOADS];
    FETCHED_VECTOR(weights) right[RIGHT_LOADS];
} staging;

HELPER void fetch(staging *next, cursor *at, const product *p, const window *w, left_pointer input,
                  int pixel_stride, right_pointer b, int item) {
#if WINDOWED
    while (at->k >= p->tap_channels) {
        at->k -= p->tap_channels;
        if (++at->tap_x == w->width)
            at->tap_x = 0, at->tap_y++;
    }
    int down = min(at->tap_y, w->height - 1) * w->dilation_y, right = at->tap_x * w->dilation_x;
#endif
#pragma unroll
    for (int i = 0; i < LEFT_LOADS; i++) {
#if WINDOWED
        bool present = (at->tap_y < w->height) & tap_is_inside(w, at->corners[i], down, right);
        int offset = tap_offset(w, at->corners[i], down, right, pixel_stride);
#else
        bool present = at->k < p->depth;
        int offset = at->offsets[i];
#endif
        next->left[i] = (FETCHED(input))p->input_mapping.y;
        if (present)
            next->left[i] = FETCH_PIECE(input + (offset + at->k));
    }
    at->k += SLICE;
#pragma unroll
    for (int i = 0; i < RIGHT_LOADS; i++)
        next->right[i] = FETCH(packed, weights)(b + (item + i * GROUP_SIZE) % RIGHT_VECTORS * 4);
}

HELPER void stage(const staging *next, const product *p, local factor *left, local factorv *right,
                  int item) {
    USE_FACTORS(p);
#pragma unroll
    for (int i = 0; i < LEFT_LOADS; i++) {
        int row = item / ROW_PIECES + i * PASS_ROWS;
        local factor *to = left + (item % ROW_PIECES * PIECE * LEFT_PITCH * 4 + row);
        if (BLOCK_M % PASS_ROWS == 0 || row < BLOCK_M) {
#if ALIGNED
            factorv four = READY(input, next->left[i]);
            to[0] = four.x;
            to[LEFT_PITCH * 4] = four.y;
            to[LEFT_PITCH * 8] = four.z;
            to[LEFT_PITCH * 12] = four.w;
#else
            *to = READY_ONE(input, next->left[i]);
#endif
        }
    }
#pragma unroll
    for (int i = 0; i < RIGHT_LOADS; i++)
        if (RIGHT_VECTORS % GROUP_SIZE == 0 || item + i * GROUP_SIZE < RIGHT_VECTORS)
            right[item + i * GROUP_SIZE] = READY(weights, next->right[i]);
}

HELPER void add_products(factorv sums[TILE_N / 4][TILE_M], const local factorv *left,
                         const local factorv *right) {
#pragma unroll
    for (int k = 0; k < SLICE; k++) {
        factorv b[TILE_N / 4];
#pragma unroll
        for (int j = 0; j < TILE_N / 4; j++)
            b[j] = right[k * (BLOCK_N / 4) + j * GROUP_N];
#pragma unroll
        for (int i = 0; i < TILE_M / 4; i++) {
            factorv a = left[k * LEFT_PITCH + i * GROUP_M];
#pragma unroll
            for (int j = 0; j < TILE_N / 4; j++) {
                sums[j][4 * i] += a.x * b[j];
                sums[j][4 * i + 1] += a.y * b[j];
                sums[j][4 * i + 2] += a.z * b[j];
                sums[j][4 * i + 3] += a.w * b[j];
            }
        }
    }
}

HELPER void multiply_slice(tile sums, const local factorv *left, const local factorv *right) {
#if HALF_MATH
    factorv part[TILE_N / 4][TILE_M];
#pragma unroll
    for (int i = 0; i < TILE_M * TILE_N / 4; i++)
        part[i / TILE_M][i % TILE_M] = 0;
    add_products(part, left, right);
#pragma unroll
    for (int i = 0; i < TILE_M * TILE_N / 4; i++)
        sums[i / TILE_M][i % TILE_M] += CONVERT(float, part[i / TILE_M][i % TILE_M]);
#else
    add_products(sums, left, right);
#endif
}

HELPER void store_tile(tile sums, const product *p, const epilogue *e, int batch, int first_row,
                       int first_column) {
#pragma unroll
    for (int j = 0; j < TILE_N / 4; j++) {
        int column = first_column + j * GROUP_N * 4;
#pragma unroll
        for (int i = 0; i < TILE_M; i += 4) {
            int row = first_row + i * GROUP_M;
            if (row < p->rows && column < p->columns)
                store_results(e, sums[j] + i, batch * p->row_step + row, p->rows - row,
                              batch * p->column_step + column, p->columns - column);
        }
    }
}

// `blocks` holds the panels, the blocks of rows and the slices.
kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void
local_tile_kernel(PRODUCT_PARAMETERS, int4 blocks) {
    local factorv left[SLICE * LEFT_PITCH], right[RIGHT_VECTORS];
    DECLARE_PRODUCT(p);
    int item = (uint)get_local_id(0) % GROUP_SIZE, group = get_global_id(0) / GROUP_SIZE;
    int panel = group % blocks.x, batch = group / blocks.x / blocks.y;
    int first_row = group / blocks.x % blocks.y * BLOCK_M;
    left_pointer matrix = DATA(input) + batch * p.input_step;
    right_pointer b =
        DATA(weights) + (batch * p.weights_step + panel * blocks.z * RIGHT_VECTORS * 4);

    cursor at;
    at.k = item % ROW_PIECES * PIECE;
#if WINDOWED
    DECLARE_WINDOW(w);
    at.tap_y = at.tap_x = 0;
#else
    const window w = {0};
#endif
#pragma unroll
    for (int i = 0; i < LEFT_LOADS; i++) {
        int row = min(first_row + item / ROW_PIECES + i * PASS_ROWS, p.rows - 1);
#if WINDOWED
        pixel place;
        find_pixel(&place, &w, row);
        find_corner(&at.corners[i], &w, place, STRIDE(input));
#else
        at.offsets[i] = row * STRIDE(input);
#endif
    }

    tile sums;
#pragma unroll
    for (int i = 0; i < TILE_M * TILE_N / 4; i++)
        sums[i / TILE_M][i % TILE_M] = 0.0f;
    staging next;
    fetch(&next, &at, &p, &w, matrix, STRIDE(input), b, item);
    for (int slice = 1; slice <= blocks.z; slice++) {
        stage(&next, &p, (local factor *)left, right, item);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (slice < blocks.z)
            fetch(&next, &at, &p, &w, matrix, STRIDE(input), b + slice * RIGHT_VECTORS * 4, item);
        multiply_slice(sums, left + item / GROUP_N, right + item % GROUP_N);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    check_sums(sums[0], TILE_M * TILE_N / 4, faults);
    DECLARE_EPILOGUE(e);
    store_tile(sums, &p, &e, batch, first_row + item / GROUP_N * 4,
               panel * BLOCK_N + item % GROUP_N * 4);
}
