// Cases of matrix multiplication.
#include "ops/cases.h"

#include <math.h>

// The first five are the small set.
typedef enum gemm_kind {
    SEVERAL_TILES,
    ONE_ROW,
    BATCHED,
    UPDATE_IN_PLACE,
    DENSE_LAYER,
    ONE_COLUMN,
    ANY_SIZES,
    WHOLE_VECTORS,
    SHARED_A,
    SHARED_B,
    UNREAD_C,
    ALPHA_ZERO,
    NO_DEPTH,
    LONG_SUM,
    SMOOTH_ACTIVATION,
    EMPTY_OUTPUT,
    GEMM_KINDS
} gemm_kind;

typedef struct gemm_sizes {
    int M, N, K;
    cleat_shape batch;
} gemm_sizes;

static gemm_sizes choose_sizes(network *net, gemm_kind kind, int turn) {
    bool batched = kind == BATCHED || kind == SHARED_A || kind == SHARED_B ||
                   (kind > DENSE_LAYER && case_one_in(net, 5));
    int limit = batched ? 33 : 129;
    gemm_sizes sizes = {case_size(net, limit), case_size(net, limit), case_size(net, 65), {0}};
    sizes.batch.rank = batched ? case_int(net, 1, 2) : 0;
    for (int axis = 0; axis < sizes.batch.rank; axis++)
        sizes.batch.dims[axis] = case_int(net, axis == 0 ? 2 : 1, 3);

    if (kind == SEVERAL_TILES) {
        sizes.M = net->options.tiny ? 9 : 127 + turn % 3;
        sizes.N = net->options.tiny ? 17 : 127 + (turn + 2) % 3;
        sizes.K = CT_MAX(sizes.K, net->options.tiny ? 9 : 17);
    } else if (kind == DENSE_LAYER || (kind == ONE_ROW && turn % 4 < 2)) {
        // Deep enough for a work-group to share each sum.
        sizes.M = case_int(net, 1, 3);
        sizes.K = case_int(net, 128, 133);
    } else if (kind == WHOLE_VECTORS) {
        sizes.N = 16 * case_int(net, 1, 8);
        sizes.K = 4 * case_int(net, 1, 16);
    } else if (kind == LONG_SUM) {
        sizes.M = turn % 2 ? 1 : case_size(net, 9);
        sizes.K = case_int(net, 1023, 1031);
    }
    sizes.M = kind == ONE_ROW ? 1 : kind == EMPTY_OUTPUT && turn % 3 == 0 ? 0 : sizes.M;
    sizes.N = kind == ONE_COLUMN ? 1 : kind == EMPTY_OUTPUT && turn % 3 == 1 ? 0 : sizes.N;
    sizes.K = kind == NO_DEPTH ? 0 : sizes.K;
    if (kind == EMPTY_OUTPUT && turn % 3 == 2)
        sizes.batch = CLEAT_SHAPE(0);
    return sizes;
}

static cleat_shape matrix_shape(cleat_shape batch, int rows, int columns, bool transposed) {
    batch.dims[batch.rank++] = transposed ? columns : rows;
    batch.dims[batch.rank++] = transposed ? rows : columns;
    return batch;
}

// The batch axes of a single matrix: none, or all of them as 1.
static cleat_shape single(network *net, cleat_shape batch) {
    return case_one_in(net, 2) ? (cleat_shape){0} : (cleat_shape){batch.rank, {1, 1}};
}

// A dense layer has its weights as [N, K]. Other kinds meet all four pairs of transposes in turn.
static cleat_gemm_desc choose_desc(network *net, gemm_kind kind, int turn) {
    int transposes = kind == DENSE_LAYER ? 2 : turn + (int)kind;
    cleat_gemm_desc desc = CLEAT_GEMM(.transpose_a = transposes & 1, .transpose_b = transposes & 2,
                                      .activation_params = case_activation_params(net));
    desc.activation = kind == SMOOTH_ACTIVATION && turn == 0 ? CLEAT_SILU : case_clamping(net);
    // A model's layer has no factors, and a quantised one may count on that.
    bool factors = kind != DENSE_LAYER || !case_is_typed(net);
    float alpha = kind == ALPHA_ZERO ? 0 : case_one_in(net, 2) ? -0.75f : 1.3f;
    if (kind == ALPHA_ZERO || (factors && case_one_in(net, 2)))
        desc.alpha = network_keep(net, &alpha, sizeof alpha);
    if (kind == UPDATE_IN_PLACE || (factors && kind != UNREAD_C && case_one_in(net, 3)))
        desc.beta = case_one_in(net, 3) ? 1 : -0.6f;
    network_note(net, "transposes %d %d, alpha %g, beta %g, %s", desc.transpose_a, desc.transpose_b,
                 desc.alpha ? *desc.alpha : 1, desc.beta, cleat_activation_name(desc.activation));
    return desc;
}

// With beta 0, the `c` of a graph is full of NaN, as the output of a primitive always is.
static cleat_value make_c(network *net, gemm_kind kind, cleat_shape shape, float beta) {
    if (beta == 0 && kind != UNREAD_C && case_one_in(net, 2))
        return CLEAT_NO_VALUE;
    operand_spec spec = {.shape = shape, .layout = network_any_layout(net)};
    if (beta == 0) {
        spec.kind = net->primitive ? OPERAND_LAYOUT_ONLY : OPERAND_INPUT;
        spec.scale = NAN;
        spec.type = F32;
    } else if (!net->primitive) {
        spec.kind = case_kind(net);
    }
    return network_operand(net, spec);
}

void generate_gemm(network *net, int index) {
    gemm_kind kind = (gemm_kind)(index % GEMM_KINDS);
    int turn = index / GEMM_KINDS;
    if ((kind == UPDATE_IN_PLACE || kind == UNREAD_C) && !case_is_typed(net))
        net->primitive = kind == UPDATE_IN_PLACE || turn % 2;
    else
        case_begin(net);
    gemm_sizes sizes = choose_sizes(net, kind, turn);
    cleat_gemm_desc desc = choose_desc(net, kind, turn);

    cleat_shape a_batch = kind == SHARED_A ? single(net, sizes.batch) : sizes.batch;
    cleat_shape b_batch = kind == SHARED_B ? single(net, sizes.batch) : sizes.batch;
    operand_kind b_kind = choice_has_channels(net->options.typing.operands[ROLE_SECOND])
                              ? OPERAND_CONSTANT
                              : case_kind(net);
    operand_kind a_kind = b_kind == OPERAND_INPUT ? case_kind(net) : OPERAND_INPUT;
    cleat_value a =
        network_weights(net, matrix_shape(a_batch, sizes.M, sizes.K, desc.transpose_a), 1, a_kind);
    cleat_value b = case_weights(net, matrix_shape(b_batch, sizes.K, sizes.N, desc.transpose_b),
                                 sizes.K, b_batch.rank + !desc.transpose_b, b_kind);
    cleat_value c =
        make_c(net, kind, matrix_shape(sizes.batch, sizes.M, sizes.N, false), desc.beta);
    cleat_value bias = case_one_in(net, 2) ? case_bias(net, sizes.N) : CLEAT_NO_VALUE;
    net->constant_result = (kind == ALPHA_ZERO || kind == NO_DEPTH) && desc.beta == 0 && !bias;

    if (!net->primitive || c == CLEAT_NO_VALUE) {
        case_end(net, &gemm_operator, &desc, OPERANDS(a, b, c, bias));
        return;
    }
    net->overwritten = kind == UPDATE_IN_PLACE && !case_is_typed(net) ? c : CLEAT_NO_VALUE;
    network_output_like(net, network_node(net, &gemm_operator, &desc, OPERANDS(a, b, c, bias)), c);
}
