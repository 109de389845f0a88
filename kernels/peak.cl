// The most multiply-adds that the device can do: `rounds` of STEPS each, in CHAINS independent
// chains, with nothing loaded. The result is stored so that the compiler cannot drop the work.
#include "grid.h"

kernel void peak_kernel(GRID_PARAMETERS, OUTPUT(output), int rounds, float2 terms) {
    ENTER_GRID;
    FOR_CELLS (z, z) {
        FOR_CELLS (y, y) {
            FOR_CELLS (cell, x) {
                float lanes[VEC];
#pragma unroll
                for (int j = 0; j < VEC; j++)
                    lanes[j] = cell + j;
                floatv chains[CHAINS], total = 0.0f;
#pragma unroll
                for (int i = 0; i < CHAINS; i++)
                    chains[i] = GATHER(lanes) + (float)i;
                for (int round = 0; round < rounds; round++)
#pragma unroll
                    for (int i = 0; i < STEPS; i++)
                        chains[i % CHAINS] = chains[i % CHAINS] * terms.x + terms.y;
#pragma unroll
                for (int i = 0; i < CHAINS; i++)
                    total += chains[i];
                STORE_VECTOR(output, total, DATA(output) + cell * VEC);
            }
        }
    }
}
