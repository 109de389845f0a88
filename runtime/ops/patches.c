#include "ops/patches.h"

#include "base/numbers.h"
#include "kernel_sources.h"
#include "ops/window.h"
#include "ops/winograd_filter.h"

#include <math.h>

#define QUOTED(text) #text
#define TEXT_OF(macro) QUOTED(macro)

// With fewer channels the transforms outweigh the products, and so does their rounding. A window
// that lies mostly in the padding would lose too much as well, since each output takes a share of
// its whole patch's rounding.
bool ct_has_patches(const ct_operation *operation, const ct_view *image, const ct_view *result) {
    enum { LEAST_CHANNELS = 8 };
    const ct_window *window = &operation->as.conv.window;
    for (int side = 0; side < 2; side++) {
        int before = window->pad_before[side];
        int after =
            result->shape.dims[CT_HEIGHT + side] - image->shape.dims[CT_HEIGHT + side] + 2 - before;
        if (window->size[side] != 3 || window->stride[side] != 1 || window->dilation[side] != 1 ||
            before > 1 || after > 1)
            return false;
    }
    return operation->as.conv.groups == 1 && image->type.dtype == CLEAT_FLOAT32 &&
           ct_row_length(&image->shape) >= LEAST_CHANNELS &&
           ct_row_length(&result->shape) >= LEAST_CHANNELS && ct_elements(&result->shape) > 0;
}

static double patch_floats(const ct_patches *p) {
    return (double)p->planes * (p->inputs + p->outputs);
}

// Parts bound the scratch memory, and on a CPU keep it in a cache. Each reads the whole filter, so
// none is smaller than that.
ct_patches ct_patches_of(const ct_target *target, const ct_operation *operation,
                         const ct_view *image, const ct_view *result, int size) {
    enum { CPU_PART_FLOATS = 1 << 20, PART_FLOATS = 1 << 24 };
    const int *output = result->shape.dims;
    ct_patches p = {image,
                    result,
                    operation->as.conv.window.pad_before,
                    ct_row_length(&image->shape),
                    output[CT_CHANNELS],
                    size,
                    (size + 2) * (size + 2),
                    {ct_divide_up(output[CT_HEIGHT], size), ct_divide_up(output[CT_WIDTH], size)},
                    0,
                    0};
    p.count = output[CT_BATCH] * p.squares[0] * p.squares[1];
    double floats = fmax(target->family.cpu ? CPU_PART_FLOATS : PART_FLOATS, ct_filter_floats(&p));
    double buffer_floats = (double)target->max_buffer_size / sizeof(float);
    int most = (int)fmin(fmax(fmin(floats, buffer_floats) / patch_floats(&p), 1), p.count);
    p.part = ct_divide_up(p.count, ct_divide_up(p.count, most));
    // With an odd count the planes spread over a cache's sets.
    if (target->family.cpu && p.part < p.count && (p.part + 1) * patch_floats(&p) <= buffer_floats)
        p.part |= 1;
    return p;
}

// A product overlaps its arithmetic with its reading.
double ct_patches_time(const ct_target *target, const ct_patches *p, bool transforms) {
    const ct_balance *balance = &target->balance;
    double floats = ct_filter_floats(p), launch = (double)target->compute_units * balance->launch;
    double arithmetic = floats * (double)ct_round_up(p->part, balance->rows);
    double reading = floats * balance->filter_float;
    double time =
        ct_divide_up(p->count, p->part) * (hypot(arithmetic, reading) + 3 * launch +
                                           2 * patch_floats(p) * p->part * balance->scratch_float) +
        (transforms ? reading : 0);
    double direct = 9.0 * p->inputs * p->outputs *
                    CT_MAX(ct_row_count(&p->result->shape), balance->filter_float);
    bool fits = floats <= CT_MAX_ELEMENTS &&
                floats * sizeof(float) <= (double)target->max_buffer_size &&
                floats * sizeof(float) <= (double)target->spare_memory;
    // The estimates are rough, so a small gain is left to the tuner.
    return fits && (target->every_tile || time < 0.85 * direct) ? time : 0;
}

ct_step *ct_add_winograd_step(ct_schedule *schedule, const ct_source *source, int size,
                              int vector) {
    ct_step *step = ct_add_step(schedule, source, vector);
    ct_define(step, "SIZE", size);
    ct_define_word(step, "NEAR", TEXT_OF(CT_WINOGRAD_NEAR));
    ct_define_word(step, "FAR", TEXT_OF(CT_WINOGRAD_FAR));
    return step;
}

// A GPU's work-item has registers for a patch of one channel.
ct_step *ct_add_transform(ct_schedule *schedule, const ct_source *source, const ct_patches *p,
                          int rows, int channels, int *vector) {
    const ct_target *target = &schedule->target;
    *vector = target->family.cpu ? ct_vector_widths(target, channels).widths[0] : 1;
    ct_step *step = ct_add_winograd_step(schedule, source, p->size, *vector);
    ct_pass_grid(schedule, step, ct_divide_up(channels, *vector), rows, 1,
                 16.0 * p->planes * *vector);
    return step;
}

void ct_pass_patches(ct_step *step, const ct_patches *p, const ct_view *image, const int pad[2],
                     int first, const ct_view *planes) {
    int channels = ct_row_length(&image->shape);
    ct_window window = {{p->size + 2, p->size + 2}, {p->size, p->size}, {1, 1}, {pad[0], pad[1]}};
    ct_problem patching = {.inputs = image,
                           .output.shape = CLEAT_SHAPE(1, p->squares[0], p->squares[1], 1)};
    ct_pass_window(step, &window, &patching);
    CT_PASS_INTS(step, first, planes->shape.dims[1] * channels, channels, 0);
}

void ct_emit_patches(ct_schedule *schedule, const ct_patches *p, bool squares, int first,
                     const ct_view *planes) {
    const ct_view *image = squares ? p->result : p->image;
    int vector;
    ct_step *step = ct_add_transform(schedule, &ct_winograd_in_source, p, planes->shape.dims[1],
                                     ct_row_length(&image->shape), &vector);
    if (squares)
        ct_define(step, "SQUARES", 1);
    ct_pass_input(step, "input", image);
    ct_pass_tensor(step, "planes", planes, CT_WRITTEN | CT_FLAT);
    ct_pass_patches(step, p, image, squares ? (const int[]){0, 0} : p->pad, first, planes);
}
