// Training repeats bit for bit: with one seed, and across a kill. The CNN has batch norm and
// dropout.
#include "device/rig.h"
#include "train/models.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

TestSuite(repeat, .init = model_rig_start, .fini = rig_stop);

enum { BATCH = 32, STEPS = 8, SEED = 5 };

typedef struct session {
    cleat_trainer *trainer;
    cleat_plan *plan;
} session;

static session open_session(uint64_t seed) {
    session s;
    cleat_context *context;
    cleat_value loss;
    MUST(cleat_context_create(&CLEAT_CONTEXT(.poison_memory = true), &context));
    MUST(cleat_trainer_create(context, &CLEAT_TRAINER(.optimiser = CLEAT_ADAM), &s.trainer));
    cleat_context_destroy(context);
    cleat_graph *graph = model_cnn(BATCH, true, seed, &loss);
    s.plan = model_compile(s.trainer, graph, CLEAT_STEP(.loss = loss));
    return s;
}

// The learning rate decays from wherever it stands, so a checkpoint has to bring it back.
static void start_next(const session *s) {
    int number = (int)cleat_trainer_steps(s->trainer);
    MUST(cleat_trainer_start_step(s->trainer, s->plan, model_batch(&rig_arena, s->plan, number)));
    MUST(
        cleat_trainer_set_learning_rate(s->trainer, 0.9 * cleat_trainer_learning_rate(s->trainer)));
}

static void train_until(const session *s, int steps, int in_flight) {
    while (cleat_trainer_steps(s->trainer) < steps) {
        for (int i = 0; i < in_flight; i++)
            start_next(s);
        for (int i = 0; i < in_flight; i++)
            MUST(cleat_trainer_finish_step(s->trainer, NULL, NULL));
    }
}

static snapshot train_to_the_end(session s, int in_flight) {
    train_until(&s, STEPS, in_flight);
    snapshot end = model_snapshot(&rig_arena, s.trainer);
    cleat_plan_destroy(s.plan);
    cleat_trainer_destroy(s.trainer);
    return end;
}

static void die_while_training(const char *path) {
    session s = open_session(SEED);
    train_until(&s, 2, 2);
    MUST(cleat_trainer_save(s.trainer, path, "first"));
    start_next(&s);
    start_next(&s);
    raise(SIGKILL);
}

static void die(int signal_number) {
    (void)signal_number;
    raise(SIGKILL);
}

// The limit on a file's size strikes among the tensors.
static void die_while_saving(const char *path) {
    session s = open_session(SEED);
    MUST(cleat_trainer_load(s.trainer, path, NULL));
    train_until(&s, 4, 1);
    MUST(cleat_trainer_save(s.trainer, path, "second"));
    train_until(&s, 6, 2);
    signal(SIGXFSZ, die);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){10000, 10000});
    cleat_trainer_save(s.trainer, path, "third");
}

// No driver may be open yet, since its threads would not be in the child.
static void expect_killed(void (*life)(const char *), const char *path) {
    pid_t child = fork();
    if (child == 0) {
        life(path);
        _exit(0);
    }
    int status;
    cr_assert_eq(waitpid(child, &status, 0), child);
    cr_assert(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL, "its status is %#x", status);
}

Test(repeat, a_run_agrees_with_its_twin_and_with_one_that_was_killed_twice) {
    const char *path = rig_path("last.safetensors"), *note;
    expect_killed(die_while_training, path);
    expect_killed(die_while_saving, path);
    session resumed = open_session(SEED);
    MUST(cleat_trainer_load(resumed.trainer, path, &note));
    cr_expect_str_eq(note, "second");
    snapshot whole = train_to_the_end(open_session(SEED), 1);
    cr_expect(same_snapshot(whole, train_to_the_end(resumed, 2)), "the resumed run differs");
    cr_expect(same_snapshot(whole, train_to_the_end(open_session(SEED), 2)), "its twin differs");
    cr_expect(!same_snapshot(whole, train_to_the_end(open_session(SEED + 1), 1)),
              "the seed makes no difference");
}
