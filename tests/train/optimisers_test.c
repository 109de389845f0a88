// Each optimiser follows double-precision loops for ten steps. The loss is the sum of the weights
// times an input, so that input is their gradient.
#include "base/numbers.h"
#include "base/shape.h"
#include "train/models.h"

#include <math.h>

enum { STEPS = 10, WEIGHTS = 4, USED = 3 };

// The second's gradient lies askew, and its sums need several stretches. The loss has the last one
// only through its penalty.
static const struct {
    const char *name;
    int length;
    cleat_weight_desc desc;
} weights[WEIGHTS] = {
    {"plain", 3, {.struct_size = sizeof(cleat_weight_desc)}},
    {"penalised", 4133, {.struct_size = sizeof(cleat_weight_desc), .l1 = 0.03f, .l2 = 0.1f}},
    {"undecayed", 40, {.struct_size = sizeof(cleat_weight_desc), .undecayed = true}},
    {"idle", 5, {.struct_size = sizeof(cleat_weight_desc), .l2 = 0.5f}},
};
enum { FED = 3 + 4133 + 40, TOTAL = FED + 5 };

typedef struct element {
    double weight, gradient, momentum, velocity, extra;
    int owner;
} element;

static double given_or(const double *given, double usual) {
    return given ? *given : usual;
}

// Gives the loss too.
static double find_gradients(const cleat_trainer_desc *desc, const float *fed, element *all) {
    double loss = 0, squares[WEIGHTS] = {0}, all_squares = 0;
    for (int i = 0; i < TOTAL; i++) {
        const cleat_weight_desc *own = &weights[all[i].owner].desc;
        double w = all[i].weight, x = i < FED ? fed[i] : 0;
        loss += w * x + own->l1 * fabs(w) + own->l2 * w * w;
        all[i].gradient = x + own->l1 * copysign(1, w) + 2 * own->l2 * w;
        squares[all[i].owner] += all[i].gradient * all[i].gradient;
        all_squares += all[i].gradient * all[i].gradient;
    }
    for (element *e = all; e < all + TOTAL; e++) {
        double norm = sqrt(desc->clipping == CLEAT_CLIP_NORM ? squares[e->owner] : all_squares);
        if (desc->clipping == CLEAT_CLIP_VALUE)
            e->gradient = fmin(fmax(e->gradient, -desc->clip), desc->clip);
        else if (desc->clipping != CLEAT_CLIP_NOTHING && norm > desc->clip)
            e->gradient *= desc->clip / norm;
    }
    return loss;
}

static void advance(const cleat_trainer_desc *desc, double rate, int step, element *e) {
    double g = e->gradient, epsilon = given_or(desc->epsilon, 1e-7);
    if (!weights[e->owner].desc.undecayed)
        e->weight *= 1 - desc->weight_decay * rate;
    if (desc->optimiser == CLEAT_SGD) {
        e->momentum = desc->momentum * e->momentum - rate * g;
        e->weight += desc->nesterov ? desc->momentum * e->momentum - rate * g : e->momentum;
    } else if (desc->optimiser == CLEAT_RMSPROP) {
        double rho = given_or(desc->rho, 0.9);
        e->velocity = rho * e->velocity + (1 - rho) * g * g;
        e->extra = desc->centred ? rho * e->extra + (1 - rho) * g : 0;
        e->momentum = desc->momentum * e->momentum +
                      rate * g / sqrt(e->velocity - e->extra * e->extra + epsilon);
        e->weight -= e->momentum;
    } else {
        double first = given_or(desc->beta_1, 0.9), second = given_or(desc->beta_2, 0.999);
        e->momentum = first * e->momentum + (1 - first) * g;
        e->velocity = second * e->velocity + (1 - second) * g * g;
        e->extra = desc->amsgrad ? fmax(e->extra, e->velocity) : e->velocity;
        e->weight -= rate * sqrt(1 - pow(second, step)) / (1 - pow(first, step)) * e->momentum /
                     (sqrt(e->extra) + epsilon);
    }
}

static cleat_plan *compile(cleat_trainer *trainer) {
    cleat_graph *graph;
    MUST(cleat_graph_create(&graph));
    cleat_value values[WEIGHTS], joined, product;
    for (int i = 0; i < WEIGHTS; i++)
        values[i] = model_weight(graph, weights[i].name, CLEAT_SHAPE(weights[i].length), 1,
                                 &weights[i].desc);
    MUST(cleat_graph_concat(graph, NULL, values, USED, &joined));
    MUST(cleat_graph_binary(graph, &CLEAT_BINARY(.op = CLEAT_MULTIPLY), joined,
                            model_input(graph, CLEAT_FLOAT32, CLEAT_SHAPE(FED)), &product));
    return model_compile(trainer, graph, CLEAT_STEP(.loss = model_sum(graph, product)));
}

// Within 1e-5 of the largest magnitude.
static void compare(cleat_trainer *trainer, const char *name, const element *first, int length,
                    size_t field) {
    static float actual[TOTAL];
    static double expected[TOTAL];
    MUST(cleat_trainer_read(trainer, name, actual, (size_t)length * sizeof *actual));
    double largest = 0;
    for (int i = 0; i < length; i++) {
        expected[i] = *(const double *)((const char *)&first[i] + field);
        largest = fmax(largest, fabs(expected[i]));
    }
    for (int i = 0; i < length; i++)
        cr_assert(fabs(actual[i] - expected[i]) < 1e-5 * largest, "%s[%d] is %.9g, not %.9g", name,
                  i, actual[i], expected[i]);
}

static void compare_all(ct_arena *arena, cleat_trainer *trainer, const cleat_trainer_desc *desc,
                        const element *all) {
    const struct {
        const char *suffix;
        size_t field;
        bool kept;
    } parts[] = {
        {"", offsetof(element, weight), true},
        {"/momentum", offsetof(element, momentum),
         desc->momentum > 0 || desc->optimiser == CLEAT_ADAM},
        {"/velocity", offsetof(element, velocity), desc->optimiser != CLEAT_SGD},
        {"/average_gradient", offsetof(element, extra), desc->centred},
        {"/velocity_hat", offsetof(element, extra), desc->amsgrad},
    };
    int compared = 0;
    for (int i = 0; i < WEIGHTS; all += weights[i++].length)
        for (int j = 0; j < CT_COUNT(parts); compared += parts[j++].kept)
            if (parts[j].kept)
                compare(trainer, ct_format(arena, "%s%s", weights[i].name, parts[j].suffix), all,
                        weights[i].length, parts[j].field);
    cr_expect_eq(cleat_trainer_variable_count(trainer), compared);
}

static void check_optimiser(const char *family, int steps, cleat_trainer_desc desc) {
    ct_arena arena = {0};
    element *all = CT_NEW(&arena, element, TOTAL), *next = all;
    for (int i = 0; i < WEIGHTS; i++) {
        const float *first = model_values(&arena, weights[i].name, 0, weights[i].length, 1);
        for (int j = 0; j < weights[i].length; j++)
            *next++ = (element){.weight = first[j], .owner = i};
    }
    watch_programs_with_clang();
    cleat_context *context = watched_context_create(CLEAT_CONTEXT(.family = family));
    cleat_trainer *trainer;
    MUST(cleat_trainer_create(context, &desc, &trainer));
    cleat_plan *plan = compile(trainer);
    double rate = given_or(desc.learning_rate, desc.optimiser == CLEAT_SGD ? 0.01 : 0.001);
    for (int step = 1; step <= steps; step++) {
        // Gradients that shrink tell AMSGrad from Adam, and a norm's limit binds only at first.
        const float *fed = model_values(&arena, "gradient", step, FED, 4.0f / (float)step);
        double expected = find_gradients(&desc, fed, all);
        float loss = model_step(trainer, plan, (const void *[]){fed});
        cr_assert(fabs(loss - expected) < 1e-6 * TOTAL, "step %d has the loss %.9g, not %.9g", step,
                  loss, expected);
        for (int i = 0; i < TOTAL; i++)
            advance(&desc, rate, step, &all[i]);
        rate *= 1.5;
        MUST(cleat_trainer_set_learning_rate(trainer, rate));
    }
    cr_expect_eq(cleat_trainer_steps(trainer), steps);
    compare_all(&arena, trainer, &desc, all);
    cleat_plan_destroy(plan);
    cleat_trainer_destroy(trainer);
    watched_context_destroy(context);
    ct_arena_free(&arena);
}

#define NUMBER(value) (&(const double){value})

Test(optimiser, sgd) {
    check_optimiser("cpu", STEPS, CLEAT_TRAINER(.optimiser = CLEAT_SGD));
}

Test(optimiser, sgd_with_momentum_and_clipped_values) {
    check_optimiser("generic", STEPS,
                    CLEAT_TRAINER(.momentum = 0.9, .clipping = CLEAT_CLIP_VALUE, .clip = 0.7));
}

Test(optimiser, nesterov_with_decay_and_a_global_norm) {
    check_optimiser("generic", STEPS,
                    CLEAT_TRAINER(.momentum = 0.8, .nesterov = true, .weight_decay = 0.2,
                                  .clipping = CLEAT_CLIP_GLOBAL_NORM, .clip = 60));
}

Test(optimiser, rmsprop) {
    check_optimiser("generic", STEPS,
                    CLEAT_TRAINER(.optimiser = CLEAT_RMSPROP, .epsilon = NUMBER(0.1)));
}

Test(optimiser, adam) {
    check_optimiser("generic", STEPS, CLEAT_TRAINER(.optimiser = CLEAT_ADAM));
}

static void check_centred_rmsprop(int steps) {
    check_optimiser("nvidia", steps,
                    CLEAT_TRAINER(.optimiser = CLEAT_RMSPROP, .centred = true, .momentum = 0.5,
                                  .rho = NUMBER(0.8), .clipping = CLEAT_CLIP_NORM, .clip = 6));
}

static void check_amsgrad(int steps) {
    check_optimiser("cpu", steps,
                    CLEAT_TRAINER(.optimiser = CLEAT_ADAM, .amsgrad = true, .weight_decay = 0.3,
                                  .learning_rate = NUMBER(0.002), .beta_1 = NUMBER(0.7),
                                  .beta_2 = NUMBER(0.8), .epsilon = NUMBER(0.05),
                                  .clipping = CLEAT_CLIP_GLOBAL_NORM, .clip = 60));
}

Test(optimiser, centred_rmsprop_with_momentum_and_each_norm) {
    check_centred_rmsprop(STEPS);
}

Test(optimiser, adamw_with_amsgrad) {
    check_amsgrad(STEPS);
}

Test(small, optimisers) {
    check_centred_rmsprop(2);
    check_amsgrad(2);
}
