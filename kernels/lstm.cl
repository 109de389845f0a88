// Time steps of an LSTM, from its input's products. ops/lstm.h describes the tensors.
// Each member of the batch has `lanes` work-items, which take vectors of its cells in turn. A step
// has up to four phases, each of which may read all that the one before wrote. So either a member's
// work-items are one work-group, and run many steps, or a launch ends wherever they must meet.
//   NORMALISES  1 if the layer may be NORMALISED, which takes many registers
//   TIGHT       1 where a work-item has no more than 64 registers
//   MEETING     1 if a member's work-items are a work-group of more than one
#include "lstm_settings.h"
#include "tensor.h"
#if EXACT
#include "lstm_integer.h"
#else
#include "lstm_real.h"
#endif

// Bits of the phases to run, and of the layer's features. runtime/ops/lstm.c has the same.
#define START 1
#define MULTIPLY 2
#define UPDATE 4
#define REVEAL 8
#define PROJECT 16
#define COUPLED 32
#define NORMALISED (NORMALISES ? 64 : 0)
#define PROJECTED 128

// The kinds of vector, each of which has one for each gate.
#define BIASES 0
#define PEEPHOLES 1
#define NORMS 2
#define DIAGONALS 3

// One member of the batch, at one step.
typedef struct layer {
    const global lstm_settings *settings;
    const global ELEMENT(products) * products;
    const global ELEMENT(recurrent) * recurrent;
    const global ELEMENT(vectors) * vectors;
    const global ELEMENT(projection) * projection;
    const global ELEMENT(offsets) * offsets;
    global number *gates, *hidden, *old_output, *output, *old_memory, *memory;
    global ELEMENT(result) * result, *last_memory;
    int cells, outputs, depth, lane, lanes, bits;
    int recurrent_stride, projection_stride;
    float2 activation;
} layer;

// The last vector overlaps the one before it, so no phase may write what it reads.
#define FOR_OWN(name, count)                                                                       \
    for (int index = l->lane, name; name = overlapping_start(index, count), index * VEC < (count); \
         index += l->lanes)
#define TAKE(name, from) CONVERT(NUMBER, READ(vector, name)(from))
#define NOTE WRITE(vector, work)

HELPER numberv vector_of(const layer *l, int kind, int gate, int cell) {
    return TAKE(vectors, l->vectors + ((kind * GATES + gate) * l->cells + cell));
}

HELPER numberv peep(const layer *l, numberv sum, int gate, int cell, numberv memory) {
    numberv seen = vector_of(l, PEEPHOLES, gate, cell) * memory;
    return add_scaled(sum, seen, &l->settings->peephole[gate]);
}

// The output gate has yet to see the new memory, so its sum waits in a row after the gates'.
HELPER void sum_gate(const layer *l, numberv recurrent, int gate, int cell) {
    numberv product = TAKE(products, l->products + (gate * l->cells + cell));
    numberv bias = l->bits & NORMALISED ? (numberv)(0) : vector_of(l, BIASES, gate, cell);
    numberv sum = biased(product, bias, &l->settings->input[gate]);
    sum = add_scaled(sum, recurrent, &l->settings->recurrent[gate]);
    if (!EXACT && l->outputs == l->cells)
        sum += vector_of(l, DIAGONALS, gate, cell) * TAKE(work, l->old_output + cell);
    if (gate < CELL_GATE)
        sum = peep(l, sum, gate, cell, TAKE(work, l->old_memory + cell));
    NOTE(sum, l->gates + ((gate == OUTPUT_GATE ? GATES : gate) * l->cells + cell));
}

HELPER void multiply(const layer *l) {
    row_grid grid = find_grid(l->settings, l->old_output, l->depth, l->settings->output_zero);
    FOR_OWN(cell, l->cells) {
        numberv input = 0, forget = 0, news = 0, output = 0;
#if TIGHT
#pragma unroll 1
#endif
        for (int k = 0; k < l->depth; k++) {
            const global ELEMENT(recurrent) *row = l->recurrent + (k * l->recurrent_stride + cell);
            numberv before = operand(l->old_output[k], grid);
            input += before * TAKE(recurrent, row);
            forget += before * TAKE(recurrent, row + l->cells);
            news += before * TAKE(recurrent, row + 2 * l->cells);
            output += before * TAKE(recurrent, row + 3 * l->cells);
        }
#pragma unroll 1
        for (int gate = 0; gate < GATES; gate++) {
            sum_gate(l, off_grid(input, grid), gate, cell);
            input = forget, forget = news, news = output;
        }
    }
}

// Every work-item finds a gate's moments for itself, which costs less than its share of a product.
HELPER row_moments moments_of(const layer *l, int gate) {
    if (!(l->bits & NORMALISED))
        return (row_moments)(0);
    return find_moments(l->gates + gate * l->cells, l->cells, l->settings->variance_floor[gate]);
}

HELPER numberv gate_input(const layer *l, row_moments moments, int gate, int cell) {
    numberv sum = TAKE(work, l->gates + (gate * l->cells + cell));
    if (!(l->bits & NORMALISED))
        return sum;
    return normalise(sum, moments, vector_of(l, NORMS, gate, cell),
                     vector_of(l, BIASES, gate, cell), &l->settings->norm[gate]);
}

HELPER void update(const layer *l) {
    row_moments moments[OUTPUT_GATE];
#pragma unroll
    for (int gate = 0; gate < OUTPUT_GATE; gate++)
        moments[gate] = moments_of(l, gate);
    FOR_OWN(cell, l->cells) {
        numberv kept = open_gate(gate_input(l, moments[FORGET_GATE], FORGET_GATE, cell));
        numberv admitted = ONE - kept;
        if (!(l->bits & COUPLED))
            admitted = open_gate(gate_input(l, moments[INPUT_GATE], INPUT_GATE, cell));
        numberv news = gate_input(l, moments[CELL_GATE], CELL_GATE, cell);
        numberv memory = next_memory(l->settings, TAKE(work, l->old_memory + cell), kept, news,
                                     admitted, l->activation);
        NOTE(memory, l->memory + cell);
        STORE_VECTOR(result, memory, l->last_memory + cell);
        global number *output_gate = l->gates + (OUTPUT_GATE * l->cells + cell);
        NOTE(peep(l, TAKE(work, output_gate + l->cells), OUTPUT_GATE, cell, memory), output_gate);
    }
}

HELPER void reveal_cells(const layer *l) {
    row_moments moments = moments_of(l, OUTPUT_GATE);
    FOR_OWN(cell, l->cells) {
        numberv gate = open_gate(gate_input(l, moments, OUTPUT_GATE, cell));
        numberv hidden = reveal(l->settings, TAKE(work, l->memory + cell), gate, l->activation);
        NOTE(hidden, (l->bits & PROJECTED ? l->hidden : l->output) + cell);
        if (!(l->bits & PROJECTED))
            STORE_VECTOR(result, hidden, l->result + cell);
    }
}

HELPER void project(const layer *l) {
    row_grid grid = find_grid(l->settings, l->hidden, l->cells, l->settings->hidden_zero);
    FOR_OWN(column, l->outputs) {
        numberv sum = 0;
#if TIGHT
#pragma unroll 1
#endif
        for (int k = 0; k < l->cells; k++)
            sum += operand(l->hidden[k], grid) *
                   TAKE(projection, l->projection + (k * l->projection_stride + column));
        numberv output =
            projected(l->settings, off_grid(sum, grid), TAKE(offsets, l->offsets + column));
        NOTE(output, l->output + column);
        STORE_VECTOR(result, output, l->result + column);
    }
}

HELPER void start(const layer *l, const global ELEMENT(output) * output,
                  const global ELEMENT(memory) * memory) {
    FOR_OWN(column, l->outputs)
    NOTE(TAKE(output, output + column), l->old_output + column);
    FOR_OWN(cell, l->cells)
    NOTE(TAKE(memory, memory + cell), l->old_memory + cell);
}

// As DATA, but computed anew in each phase.
#define PLACE(name) (name##_buffer + (name##_offset + nought))

// `sizes` holds the batch, the cells, the outputs and the recurrent matrix's depth, then the rows
// of the sequence from one member to the next and from one step to the next, and all its rows.
// `task` holds the first step and the end, the bits above, and the lanes.
kernel void lstm_kernel(SOURCE(products), SOURCE(output), SOURCE(memory), SOURCE(settings),
                        SOURCE(vectors), SOURCE(recurrent), SOURCE(projection), SOURCE(offsets),
                        OUTPUT(work), OUTPUT(result), float2 activation, int4 task, int8 sizes) {
    int member = (int)get_global_id(0) / task.w, lane = (int)get_global_id(0) - member * task.w;
    if (!MEETING && member >= sizes.s0)
        return;

    // PoCL's compiler aborts if each phase has a barrier of its own.
    int phase = START, time = task.x;
    do {
        // A 0 that compilers cannot see. They would hold every phase's addresses in registers.
        int nought = TIGHT ? (time + phase) >> 30 : 0;
        layer l;
        l.settings = (const global lstm_settings *)PLACE(settings);
        l.cells = sizes.s1 + nought, l.outputs = sizes.s2 + nought, l.depth = sizes.s3;
        l.lane = lane, l.lanes = task.w, l.bits = task.z;
        l.recurrent = PLACE(recurrent), l.recurrent_stride = STRIDE(recurrent);
        l.projection = PLACE(projection), l.projection_stride = STRIDE(projection);
        l.vectors = PLACE(vectors) + member * STRIDE(vectors), l.offsets = PLACE(offsets);
        l.activation = activation;
        l.last_memory = PLACE(result) + (sizes.s6 * l.outputs + member * l.cells);
        l.gates = PLACE(work) + member * STRIDE(work);
        l.hidden = l.gates + (GATES + 1) * l.cells;
        global number *states = l.hidden + l.cells; // Two, which steps write in turn.
        int row = member * sizes.s4 + time * sizes.s5;
        l.products = PLACE(products) + row * STRIDE(products);
        l.result = PLACE(result) + row * l.outputs;
        l.old_memory = states + (time & 1) * (l.cells + l.outputs);
        l.memory = states + (~time & 1) * (l.cells + l.outputs);
        l.old_output = l.old_memory + l.cells, l.output = l.memory + l.cells;
        if (l.bits & phase & START)
            start(&l, PLACE(output) + member * STRIDE(output),
                  PLACE(memory) + member * STRIDE(memory));
        else if (l.bits & phase & MULTIPLY)
            multiply(&l);
        else if (l.bits & phase & UPDATE)
            update(&l);
        else if (l.bits & phase & REVEAL)
            reveal_cells(&l);
        else if (l.bits & phase & PROJECT)
            project(&l);
#if MEETING
        barrier(CLK_GLOBAL_MEM_FENCE);
#endif
        time += phase == PROJECT;
        phase = phase == PROJECT ? MULTIPLY : 2 * phase;
    } while (time < task.y);
}
