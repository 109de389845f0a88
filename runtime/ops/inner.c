#include "ops/inner.h"

#include "ops/activation.h"

// Its problem points into it.
typedef struct gemm {
    ct_operation operation;
    ct_view inputs[CT_PRODUCT_OPERANDS];
    ct_problem problem;
} gemm;

static void describe(const ct_inner *inner, gemm *g) {
    *g = (gemm){.operation = {.op = &ct_gemm_op,
                              .activation = ct_no_activation(),
                              .as.gemm = {1, 1, inner->transpose_a, inner->transpose_b}},
                .inputs = {[CT_INPUT] = inner->a, [CT_WEIGHTS] = inner->b}};
    if (inner->accumulates)
        g->inputs[CT_RESIDUAL] = inner->output;
    g->problem = (ct_problem){&g->operation, g->inputs, CT_PRODUCT_OPERANDS, inner->output};
}

static bool packs(const ct_variant *variant) {
    return variant->emit == ct_emit_register_tile || variant->emit == ct_emit_local_tile ||
           variant->emit == ct_emit_sub_group;
}

void ct_offer_inner(ct_candidates *list, const ct_schedule *schedule, const ct_inner *inner,
                    ct_tile tile, double cost, const char *prefix) {
    enum { TUNED_PRODUCTS = 4 };
    ct_schedule usual = *schedule;
    usual.target.every_tile = false;
    gemm g;
    ct_candidates products;
    describe(inner, &g);
    ct_list_candidates(&usual, &g.problem, &products);
    int wanted = schedule->target.every_tile ? TUNED_PRODUCTS : 1, offered = 0;
    // The last is generic, which would lose what the variant gains.
    for (tile.depth = 0; tile.depth < products.count - 1 && offered < wanted; tile.depth++) {
        const ct_candidate *product = &products.items[tile.depth];
        if (!inner->packed_only || packs(product->variant))
            ct_offer(list, &tile, cost * (1 + 0.1 * offered++), "%s%s", prefix, product->name);
    }
}

ct_candidate ct_choose_inner(const ct_schedule *schedule, const ct_inner *inner,
                             const ct_tile *tile) {
    gemm g;
    ct_candidates products;
    describe(inner, &g);
    ct_list_candidates(schedule, &g.problem, &products);
    return products.items[tile->depth];
}

void ct_emit_inner(ct_schedule *schedule, const ct_inner *inner, const ct_candidate *candidate) {
    gemm g;
    describe(inner, &g);
    candidate->variant->emit(schedule, &g.problem, &candidate->tile);
}
