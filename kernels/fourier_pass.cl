// One pass of Stockham's Fourier transform along the middle axis of [outer, length, inner] complex
// numbers. It joins transforms of `done` points, two or four at a time, and leaves them in order.
// A cell is one butterfly: x is the inner index, y the butterfly and z the outer index.
#include "fourier.h"

// `pass` holds the radix, `done`, the butterflies, and the roots in one step of the joined length.
// `strides` leads to the next outer index in the input and in the output. STRIDE leads to the next
// number.
kernel void fourier_pass_kernel(GRID_PARAMETERS, SOURCE(input), OUTPUT(output), SOURCE(roots),
                                int4 pass, int2 strides) {
    ENTER_GRID;
    int inner = grid_cells.x;
    int apart = pass.z * inner * STRIDE(input), spread = pass.y * inner * STRIDE(output);
    FOR_CELLS (outer, z) {
        FOR_CELLS (butterfly, y) {
            int k = butterfly & (pass.y - 1), place = (butterfly - k) * pass.x + k;
            FOR_CELLS (i, x) {
                const global ELEMENT(input) *from =
                    DATA(input) + (outer * strides.x + (butterfly * inner + i) * STRIDE(input));
                global ELEMENT(output) *to =
                    DATA(output) + (outer * strides.y + (place * inner + i) * STRIDE(output));
                float2 a = LOAD_COMPLEX(input, from);
                float2 b = turn(LOAD_COMPLEX(input, from + apart), DATA(roots), k * pass.w);
                if (pass.x == 2) {
                    STORE_COMPLEX(output, a + b, to);
                    STORE_COMPLEX(output, a - b, to + spread);
                    continue;
                }
                float2 c = turn(LOAD_COMPLEX(input, from + 2 * apart), DATA(roots), 2 * k * pass.w);
                float2 d = turn(LOAD_COMPLEX(input, from + 3 * apart), DATA(roots), 3 * k * pass.w);
                STORE_COMPLEX(output, (a + c) + (b + d), to);
                STORE_COMPLEX(output, (a - c) + times_minus_i(b - d), to + spread);
                STORE_COMPLEX(output, (a + c) - (b + d), to + 2 * spread);
                STORE_COMPLEX(output, (a - c) - times_minus_i(b - d), to + 3 * spread);
            }
        }
    }
}
