// Winograd's gradient of a 3 x 3 filter. Each plane is a sum over the patches, of the image's
// transform times that of the output's gradient. The variant reads a tile as winograd.c's does.
#include "base/numbers.h"
#include "kernel_sources.h"
#include "ops/filter_gradient.h"
#include "ops/inner.h"
#include "ops/patches.h"

static ct_patches patches_of(const ct_schedule *schedule, const ct_problem *problem, int size) {
    return ct_patches_of(&schedule->target, problem->operation, &problem->inputs[CT_INPUT],
                         &problem->inputs[CT_WEIGHTS], size);
}

static ct_inner describe_sums(const ct_patches *p, int first) {
    int patches = CT_MIN(p->part, p->count - first);
    return (ct_inner){.a = ct_dense_view(CLEAT_SHAPE(p->planes, patches, p->inputs)),
                      .b = ct_dense_view(CLEAT_SHAPE(p->planes, patches, p->outputs)),
                      .output = ct_dense_view(CLEAT_SHAPE(p->planes, p->inputs, p->outputs)),
                      .transpose_a = true,
                      .accumulates = first > 0};
}

void ct_propose_winograd_gradient(const ct_schedule *schedule, const ct_problem *problem,
                                  ct_candidates *list) {
    if (!ct_has_patches(problem->operation, &problem->inputs[CT_INPUT],
                        &problem->inputs[CT_WEIGHTS]) ||
        problem->inputs[CT_WEIGHTS].type.dtype != CLEAT_FLOAT32)
        return;
    for (int size = 4; size >= 2; size -= 2) {
        ct_patches p = patches_of(schedule, problem, size);
        ct_inner sums = describe_sums(&p, 0);
        double time = ct_patches_time(&schedule->target, &p, true);
        if (time > 0)
            ct_offer_inner(list, schedule, &sums, (ct_tile){.rows = size}, time,
                           size == 4 ? "4/" : "2/");
    }
}

void ct_emit_winograd_gradient(ct_schedule *schedule, const ct_problem *problem,
                               const ct_tile *tile) {
    ct_patches p = patches_of(schedule, problem, tile->rows);
    ct_inner sums = describe_sums(&p, 0);
    ct_candidate multiply = ct_choose_inner(schedule, &sums, tile);
    int patches = ct_add_scratch(schedule, CT_PLAIN(CLEAT_FLOAT32), &sums.a.shape).block;
    int squares = ct_add_scratch(schedule, CT_PLAIN(CLEAT_FLOAT32), &sums.b.shape).block;
    ct_view planes = ct_add_scratch(schedule, CT_PLAIN(CLEAT_FLOAT32), &sums.output.shape);
    for (int first = 0; first < p.count; first += p.part) {
        sums = describe_sums(&p, first);
        sums.a.block = patches;
        sums.b.block = squares;
        sums.output = planes;
        ct_emit_patches(schedule, &p, false, first, &sums.a);
        ct_emit_patches(schedule, &p, true, first, &sums.b);
        ct_emit_inner(schedule, &sums, &multiply);
    }
    int vector;
    ct_step *step =
        ct_add_transform(schedule, &ct_winograd_gradient_source, &p, p.inputs, p.outputs, &vector);
    ct_pass_tensor(step, "planes", &planes, CT_FLAT);
    ct_pass_output(step, "output", &problem->output);
    CT_PASS_INTS(step, p.outputs);
}
