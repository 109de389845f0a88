// Decodes each anchor's box, and gives it a key in each list of candidates.
// A cell is one key: x is the anchor and y the list.
#include "detection.h"
#include "grid.h"

#define LOAD_PAIR(name, row, first)                                                                \
    (float2)(LOAD_ONE(name, DATA(name) + ((row)*STRIDE(name) + (first))),                          \
             LOAD_ONE(name, DATA(name) + ((row)*STRIDE(name) + (first) + 1)))

// `columns` holds the first class's column, and the classes in a list. The best of them counts.
kernel void detection_decode_kernel(GRID_PARAMETERS, SOURCE(codes), SOURCE(scores), SOURCE(anchors),
                                    OUTPUT(boxes), OUTPUT(keys), float4 scales, int2 columns,
                                    float threshold) {
    ENTER_GRID;
    FOR_CELLS (plane, z) {
        FOR_CELLS (list, y) {
            FOR_CELLS (anchor, x) {
                const global ELEMENT(scores) *from =
                    DATA(scores) + (anchor * STRIDE(scores) + columns.x + list);
                int key = OUT;
                for (int i = 0; i < columns.y; i++)
                    key = max(key, key_of(LOAD_ONE(scores, from + i)));
                DATA(keys)[list * STRIDE(keys) + anchor] = key >= key_of(threshold) ? key : OUT;
                if (list > 0)
                    continue;
                float2 size = LOAD_PAIR(anchors, anchor, 2);
                float2 centre =
                    LOAD_PAIR(codes, anchor, 0) / scales.lo * size + LOAD_PAIR(anchors, anchor, 0);
                float2 reach = 0.5f * exp(LOAD_PAIR(codes, anchor, 2) / scales.hi) * size;
                ((global float4 *)DATA(boxes))[anchor] = (float4)(centre - reach, centre + reach);
            }
        }
    }
}
