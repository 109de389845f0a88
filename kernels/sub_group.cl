// GEMM and convolution for Intel's GPUs, with no local memory and no barrier.
//
// A sub-group is one thread of an execution unit, so its work-items can read each other's registers
// for nothing. It makes TILE_M rows, and each of its GROUP_N work-items four columns of them. They
// fetch a slice of the left rows between them, and shuffle each factor to all.
//   TILE_M       a multiple of 4
//   GROUP_M      sub-groups in a work-group, one below the other
//   SIZED        1 if the size of a sub-group can be required. Otherwise the work-group is 8
//                work-items, which lie in one sub-group of any size that these GPUs have.
//   BLOCK_READS  1 to read float weights as blocks, which needs SIZED. A work-item's columns then
//                lie GROUP_N apart.
#define BLOCK_M (GROUP_M * TILE_M)
#define BLOCK_N (GROUP_N * 4)
#define TEAM GROUP_N
#define TEAM_ROWS TILE_M
#include "block_rows.h"

#if SIZED
#define SUB_GROUP_SIZE __attribute__((intel_reqd_sub_group_size(GROUP_N)))
#else
#define SUB_GROUP_SIZE
#endif

#if ALIGNED
#define STEP_OF(four, k)                                                                           \
    ((k) % 4 == 0 ? (four).x : (k) % 4 == 1 ? (four).y : (k) % 4 == 2 ? (four).z : (four).w)
#else
#define STEP_OF(one, k) (one)
#endif

HELPER floatv read_weights(right_pointer step, const product *p, uint lane) {
#if BLOCK_READS
    return as_float4(intel_sub_group_block_read4((const global uint *)step));
#else
    USE_FACTORS(p);
    return USE(weights, HOLD(weights, step + lane * 4));
#endif
}

HELPER void add_slice(floatv sums[TILE_M], cursor *at, const product *p, right_pointer weights,
                      uint lane) {
    aim next;
    pieces fetched;
    ready_piece left[PIECES];
    aim_at_slice(&next, at, p);
    fetch_pieces(&fetched, &next, at);
#pragma unroll
    for (int n = 0; n < PIECES; n++)
        left[n] = use_piece(&fetched, n, p);
#pragma unroll
    for (int k = 0; k < SLICE; k++) {
        floatv b = read_weights(weights + k * BLOCK_N, p, lane);
#pragma unroll
        for (int i = 0; i < TILE_M; i++) {
            float mine = STEP_OF(left[k / RUN * LEFT_LOADS + i / PASS_ROWS], k);
            uint holder = i % PASS_ROWS * ROW_PIECES + k % RUN / PIECE;
            sums[i] += intel_sub_group_shuffle(mine, holder) * b;
        }
    }
}

HELPER void store_rows(floatv sums[EPILOGUE_ROWS], const product *p, const epilogue *e,
                       const block *b, int row, int lane) {
#if BLOCK_READS
#pragma unroll
    for (int j = 0; j < 4; j++) {
        floatv column[EPILOGUE_ROWS];
#pragma unroll
        for (int i = 0; i < EPILOGUE_ROWS; i++) {
            column[i] = sums[i].x;
            sums[i] = sums[i].yzwx;
        }
        store_sums(column, p, e, b, row, b->panel * BLOCK_N + j * GROUP_N + lane, 1);
    }
#else
    int column = b->panel * BLOCK_N + lane * 4;
    store_sums(sums, p, e, b, row, column, p->columns - column);
#endif
}

kernel __attribute__((reqd_work_group_size(GROUP_M * GROUP_N, 1, 1))) SUB_GROUP_SIZE void
sub_group_kernel(BLOCK_PARAMETERS) {
    DECLARE_PRODUCT(p);
    DECLARE_BLOCK(b, GROUP_M * GROUP_N);
    uint lane = get_sub_group_local_id() % GROUP_N;
    int first_row = b.first_row + get_sub_group_id() * TILE_M;
    if (first_row >= p.rows)
        return;
    cursor at;
    START_CURSOR(at, &p, &b, first_row, lane);
    right_pointer weights = DATA(weights) + first_weight(&b, &p, blocks);

    floatv sums[TILE_M];
#pragma unroll
    for (int i = 0; i < TILE_M; i++)
        sums[i] = 0.0f;
    for (int slice = 0; slice < b.slices; slice++, weights += SLICE * BLOCK_N)
        add_slice(sums, &at, &p, weights, lane);

    DECLARE_RESULTS(e, b);
#pragma unroll
    for (int i = 0; i < TILE_M; i += EPILOGUE_ROWS)
        store_rows(sums + i, &p, &e, &b, first_row + i, lane);
}
