// The sums of parts.h in one pass. Without MOMENTS they are the gradients of a normalisation's
// shift and scale.
//
// A CPU's cell is a part: a run of rows, which it crosses a block at a time, with the sums in its
// cache. A block's rows lie far apart, so that each is the next of a stream that a prefetcher sees.
// A GPU's cell is VEC channels of a part, and LANES work-items share it. Those parts take rows in
// turn, so that loads coalesce however short a row is.
//   MOMENTS  1 for the input's moments
//   LAYER    1 for a layer norm, where each row of `moments` holds a mean and an inverse deviation
#if CPU
#define LANES 1
#define GROUP_CELLS 1
#endif
#include "batch_norm.h"
#include "grid.h"
#include "parts.h"

// Rows that add up before they join the sums. A CPU follows eight streams of memory.
#define BLOCK (!CPU ? 16 : MOMENTS ? 8 : 4)

#if MOMENTS
#define OPERANDS
// A block is measured from the mean so far, or at first from its own first row.
#define BEGIN_BLOCK(row)                                                                           \
    const floatv origin = LOAD_AT(input, 0, channel);                                              \
    if (done == 0)                                                                                 \
        first = LOAD_AT(input, row, channel) - origin;
#define ADD_ROW(row)                                                                               \
    floatv distance = (LOAD_AT(input, row, channel) - origin) - first;                             \
    a += distance, b += distance * distance;
#define END_BLOCK(total)                                                                           \
    floatv move = a * (1.0f / (total));                                                            \
    first += move, second += b - a * move;
#elif LAYER
#define OPERANDS SOURCE(moments), SOURCE(other),
#define BEGIN_BLOCK(row)
#define ADD_ROW(row)                                                                               \
    const global float *own = DATA(moments) + (row)*STRIDE(moments);                               \
    floatv term = LOAD_AT(other, row, channel);                                                    \
    a += term, b += term * ((LOAD_AT(input, row, channel) - own[0]) * own[1]);
#define END_BLOCK(total) first += a, second += b;
#else
#define OPERANDS NORM_PARAMETERS, SOURCE(other),
#define BEGIN_BLOCK(row) LOAD_NORM(channel);
#define ADD_ROW(row)                                                                               \
    floatv centred = LOAD_AT(input, row, channel) - mean;                                          \
    floatv term = BEFORE_ACTIVATION(LOAD_AT(other, row, channel), centred);                        \
    a += term, b += term * centred;
#define END_BLOCK(total) first += a, second += b * inverse;
#endif

// Adds `length` rows that lie `step` apart from `start`, to the `done` that the sums hold.
#define ADD_BLOCK(start, step, length)                                                             \
    {                                                                                              \
        floatv a = 0.0f, b = 0.0f;                                                                 \
        BEGIN_BLOCK(start)                                                                         \
        for (int i = 0; i < (length); i++) {                                                       \
            ADD_ROW((start) + i * (step))                                                          \
        }                                                                                          \
        END_BLOCK(done + (length))                                                                 \
    }

#if CPU
kernel void channel_sums_kernel(GRID_PARAMETERS, SOURCE(input), OPERANDS FLAT_OUTPUT(sums),
                                PART_PARAMETERS) {
    ENTER_GRID;
    FOR_CELLS (part, x) {
        const int start = part * parts.y + min(part, parts.z), count = rows_in_part(parts, part);
        const int turns = (count + BLOCK - 1) / BLOCK, each = count / turns, longer = count % turns;
        for (int turn = 0; turn < turns; turn++) {
            const int done = turn * each + min(turn, longer), length = each + (turn < longer);
            for (int vector = 0; vector < parts.w; vector++) {
                const int channel = overlapping_start(vector, channels);
                global float *to = DATA(sums) + place_of_sums(parts, part, vector);
                floatv first = 0.0f, second = 0.0f;
                if (done > 0)
                    first = read_vector_float(to), second = read_vector_float(to + VEC);
                ADD_BLOCK(start + turn, turns, length)
                write_vector_float(first, to);
                write_vector_float(second, to + VEC);
            }
        }
    }
}
#else
SHARING_KERNEL void channel_sums_kernel(SOURCE(input), OPERANDS FLAT_OUTPUT(sums),
                                        PART_PARAMETERS) {
    DECLARE_SHARED(shared);
    // Work-items past the end repeat the last cell, so that all reach the barriers.
    const int cell = min(cell_index(), parts.x * parts.w - 1);
    const int part = cell / parts.w, vector = cell - part * parts.w;
    const int channel = overlapping_start(vector, channels), rows = rows_in_part(parts, part);
    const int count = (rows - lane_index() + LANES - 1) / LANES;
    floatv first = 0.0f, second = 0.0f;
    for (int done = 0; done < count; done += BLOCK)
        ADD_BLOCK(part + (lane_index() + done * LANES) * parts.x, LANES * parts.x,
                  min(count - done, BLOCK))
#if MOMENTS && LANES > 1
    const floatv own = first;
    first = combine_lanes(shared, own * ((float)count / rows), SUM);
    second += (own - first) * (own - first) * (float)count;
#else
    first = combine_lanes(shared, first, SUM);
#endif
    second = combine_lanes(shared, second, SUM);
    if (lane_index() == 0 && cell == cell_index()) {
        global float *to = DATA(sums) + place_of_sums(parts, part, vector);
        write_vector_float(first, to);
        write_vector_float(second, to + VEC);
    }
}
#endif
