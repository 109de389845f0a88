#include "ops/schedule.h"

#include "base/numbers.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

void ct_schedule_start(ct_schedule *schedule, ct_arena *arena, const ct_target *target) {
    *schedule = (ct_schedule){.arena = arena, .target = *target};
    ct_add_scratch(schedule, CT_PLAIN(CLEAT_FLOAT32), &CLEAT_SHAPE(0));
    schedule->zeros =
        ct_add_block(schedule, &(ct_block){.kind = CT_CONSTANT}, &CLEAT_SHAPE(0)).block;
}

ct_view ct_add_block(ct_schedule *schedule, const ct_block *block, const cleat_shape *shape) {
    ct_view view = {.shape = *shape, .row_stride = ct_row_length(shape), .type = block->type};
    ct_block *added = CT_APPEND(schedule->arena, &schedule->blocks);
    if (added) {
        *added = *block;
        added->elements = CT_MAX(block->elements, ct_elements(shape));
        view.block = schedule->blocks.count - 1;
    } else {
        schedule->status = CT_NO_MEMORY();
    }
    return view;
}

ct_view ct_add_scratch(ct_schedule *schedule, ct_type type, const cleat_shape *shape) {
    return ct_add_block(schedule, &(ct_block){.kind = CT_SCRATCH, .type = type}, shape);
}

void *ct_add_constant(ct_schedule *schedule, ct_type type, const cleat_shape *shape,
                      ct_view *view) {
    void *data =
        ct_allocate(schedule->arena, (size_t)ct_elements(shape), cleat_dtype_size(type.dtype));
    if (!data)
        schedule->status = CT_NO_MEMORY();
    *view =
        ct_add_block(schedule, &(ct_block){.kind = CT_CONSTANT, .type = type, .data = data}, shape);
    return data;
}

ct_view ct_zeros(ct_schedule *schedule, ct_type type, int count) {
    if (type.dtype != CLEAT_FLOAT32) {
        ct_view view;
        void *data = ct_add_constant(schedule, type, &CLEAT_SHAPE(count), &view);
        if (data)
            ct_fill_zeros(type, (size_t)count, data);
        return view;
    }
    ct_block *block = &schedule->blocks.items[schedule->zeros];
    block->elements = CT_MAX(block->elements, count);
    return (ct_view){.shape = CLEAT_SHAPE(count), .block = schedule->zeros, .row_stride = count};
}

bool ct_is_dense(const ct_view *view) {
    return view->row_stride == ct_row_length(&view->shape) || ct_row_count(&view->shape) <= 1;
}

bool ct_is_aligned(const ct_view *view) {
    return view->offset % 4 == 0 && (view->row_stride % 4 == 0 || ct_row_count(&view->shape) <= 1);
}

void ct_axis_strides(const ct_view *view, int strides[CLEAT_MAX_RANK]) {
    int last = view->shape.rank - 1, stride = 1;
    for (int axis = last; axis >= 0; axis--) {
        strides[axis] = stride;
        stride = axis == last ? view->row_stride : stride * view->shape.dims[axis];
    }
}

ct_step *ct_add_step(ct_schedule *schedule, const ct_source *source, int vector) {
    ct_step *step = CT_APPEND(schedule->arena, &schedule->steps);
    if (!step) {
        schedule->status = CT_NO_MEMORY();
        step = memset(&schedule->spare_step, 0, sizeof *step);
    }
    step->source = source;
    ct_define(step, "VEC", vector);
    if (schedule->target.family.cpu)
        ct_define(step, "CPU", 1);
    return step;
}

void ct_define(ct_step *step, const char *name, int value) {
    ct_append(step->options, sizeof step->options, "%s-D%s=%d", *step->options ? " " : "", name,
              value);
}

void ct_define_word(ct_step *step, const char *name, const char *word) {
    ct_append(step->options, sizeof step->options, " -D%s=%s", name, word);
}

void ct_define_aligned(ct_step *step, int vector, bool aligned) {
    if (vector == 4 && aligned)
        ct_define(step, "ALIGNED", 1);
}

// A thread's box should be long enough to hide the cost of handing it out, and there should be
// several for each core, so that one that starts late does not hold up the rest.
enum { LEAST_BOX_WORK = 1 << 15, BOXES_PER_CORE = 16 };

static void choose_box(const ct_target *target, const int cells[3], double cell_work, int box[3]) {
    double total = (double)cells[0] * cells[1] * cells[2];
    double wanted =
        fmax(total / (target->compute_units * BOXES_PER_CORE), LEAST_BOX_WORK / fmax(cell_work, 1));
    if (target->max_launch_work > 0)
        wanted = fmin(wanted, target->max_launch_work / fmax(cell_work, 1));
    for (int axis = 0; axis < 3; axis++) {
        int pieces = ct_divide_up(cells[axis], (int)fmax(fmin(wanted, cells[axis]), 1));
        box[axis] = ct_divide_up(cells[axis], pieces);
        wanted /= cells[axis];
    }
}

void ct_find_reciprocal(int divisor, uint32_t result[2]) {
    uint32_t shift = 0;
    while ((INT64_C(1) << shift) < divisor)
        shift++;
    result[0] = (uint32_t)((((UINT64_C(1) << shift) - divisor) << 32) / (uint64_t)divisor + 1);
    result[1] = shift;
}

void ct_pass_grid(const ct_schedule *schedule, ct_step *step, int x, int y, int z,
                  double cell_work) {
    int box[3] = {1, 1, 1};
    if (schedule->target.family.cpu)
        choose_box(&schedule->target, (int[]){x, y, z}, cell_work, box);
    int along_x = ct_divide_up(x, box[0]), along_y = ct_divide_up(y, box[1]);
    uint32_t by_x[2], by_y[2];
    ct_find_reciprocal(along_x, by_x);
    ct_find_reciprocal(along_y, by_y);
    const uint32_t divisors[] = {by_x[0], by_y[0], by_x[1] | by_y[1] << 8, (uint32_t)along_y};
    CT_PASS_INTS(step, x, y, z, along_x);
    ct_pass_numbers(step, divisors, sizeof divisors);
    if (schedule->target.family.cpu)
        CT_PASS_INTS(step, box[0], box[1], box[2], 0);
    step->item_count = ct_saturating_product((int64_t)along_x * along_y, ct_divide_up(z, box[2]));
    step->group_size = schedule->target.family.group_size;
    step->work = cell_work * x * y * z;
}

void ct_share_cells(const ct_schedule *schedule, ct_step *step, const ct_tile *lanes, int cells,
                    double cell_work) {
    step->fixed_group = lanes->group_rows > 1;
    int sharers = step->fixed_group ? lanes->group_rows : 1;
    int group_cells = step->fixed_group ? lanes->group_columns : 1;
    ct_define(step, "LANES", sharers);
    ct_define(step, "GROUP_CELLS", group_cells);
    step->group_size =
        step->fixed_group ? sharers * group_cells : schedule->target.family.group_size;
    step->item_count = ct_round_up(cells, group_cells) * sharers;
    step->work = cell_work * cells;
}
