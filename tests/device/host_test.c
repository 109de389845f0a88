// Living in someone else's process: its threads, its locale and its output.
#include "device/workload.h"

#include "base/file.h"

#include <fcntl.h>
#include <locale.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

RIG_SUITE(host);

// ---- Threads ----

typedef struct worker {
    pthread_t thread;
    workload *work;
    cleat_plan *plan; // If NULL, the worker makes one in a context of its own.
    int right_runs;
    char error[256];
} worker;

enum { RUNS_EACH = 20 };

static void *work_alone(void *argument) {
    worker *self = argument;
    cleat_context *context = NULL;
    if (!self->plan && cleat_context_create(NULL, &context) == CLEAT_OK)
        network_compile(self->work->net, context, &self->plan);
    for (int run = 0; self->plan && run < RUNS_EACH; run++)
        if (workload_run(self->work, self->plan) == CLEAT_OK && workload_is_right(self->work))
            self->right_runs++;
    snprintf(self->error, sizeof self->error, "%s", cleat_last_error());
    cleat_plan_destroy(self->plan);
    cleat_context_destroy(context);
    return NULL;
}

static void run_workers(worker *workers, int count) {
    for (int i = 0; i < count; i++)
        cr_assert_eq(pthread_create(&workers[i].thread, NULL, work_alone, &workers[i]), 0);
    for (int i = 0; i < count; i++) {
        pthread_join(workers[i].thread, NULL);
        cr_expect_eq(workers[i].right_runs, RUNS_EACH, "thread %d: %s", i, workers[i].error);
    }
}

// They race to start the driver, and to fill one empty cache.
Test(host, four_threads_work_in_a_context_each) {
    worker workers[4];
    setenv("CLEAT_CHECK_VARIANTS", "1", 1);
    for (int i = 0; i < CT_COUNT(workers); i++)
        workers[i] = (worker){.work = workload_product()};
    run_workers(workers, CT_COUNT(workers));
}

Test(host, a_plan_runs_on_another_thread_which_has_its_own_last_error) {
    worker other = {.work = workload_product()};
    cleat_context *context = rig_context(NULL);
    other.plan = workload_plan(other.work, context);
    ASSERT_FAILS(cleat_context_finish(NULL), CLEAT_ERROR_ARGUMENT, "NULL");
    run_workers(&other, 1);
    cr_assert_str_empty(other.error);
    cleat_context_destroy(context);
}

// ---- Processes ----

static void compute_and_leave(workload *work) {
    worker alone = {.work = work};
    work_alone(&alone);
    _exit(alone.right_runs == RUNS_EACH && !*rig_log() ? 0 : 1);
}

Test(host, four_processes_fill_one_cache_which_then_serves_a_fifth) {
    rig_imitate(NULL);
    setenv("CLEAT_CHECK_VARIANTS", "1", 1);
    rig_listen(CLEAT_LOG_WARNING);
    workload *work = workload_product();
    pid_t children[4];
    for (int i = 0; i < CT_COUNT(children); i++) {
        children[i] = fork();
        cr_assert_geq(children[i], 0);
        if (children[i] == 0)
            compute_and_leave(work);
    }
    for (int i = 0; i < CT_COUNT(children); i++) {
        int status = -1;
        cr_assert_eq(waitpid(children[i], &status, 0), children[i]);
        cr_expect_eq(status, 0, "process %d failed", i);
    }
    worker last = {.work = work};
    run_workers(&last, 1);
    cr_assert_eq(rig_count("clCreateProgramWithSource"), 0);
    cr_assert_eq(rig_count("clEnqueueNDRangeKernel"), RUNS_EACH, "it checked a variant again");
}

// ---- The locale ----

static bool use_german_locale(void) {
    if (setlocale(LC_ALL, "de_DE.UTF-8"))
        return true;
    char *command[] = {"localedef", "-i", "de_DE", "-f", "ISO-8859-1", (char *)rig_path("comma"),
                       NULL};
    pid_t child;
    if (posix_spawnp(&child, command[0], NULL, NULL, command, environ) != 0)
        return false;
    int status;
    if (waitpid(child, &status, 0) != child || status != 0)
        return false;
    setenv("LOCPATH", rig_path(""), 1);
    cr_assert_not_null(setlocale(LC_ALL, "comma"));
    return true;
}

Test(host, a_decimal_comma_changes_no_result) {
    workload *work = workload_product();
    if (!use_german_locale())
        cr_skip_test("no German locale, and localedef cannot make one: install locales");
    cr_assert_str_eq(ct_format(&rig_arena, "%.1f", 0.5), "0,5");
    rig_listen(CLEAT_LOG_WARNING);
    cleat_context *context = rig_context(NULL);
    ASSERT_OK(workload_attempt(work, context));
    cleat_context_destroy(context);
    cr_assert_str_empty(rig_log());
    cr_assert_str_eq(localeconv()->decimal_point, ",", "the application's locale was changed");
}

Test(host, a_decimal_comma_changes_no_number_in_a_cfg) {
    static const char cfg[] = "[net]\nwidth=2\nheight=2\nchannels=6\n"
                              "[yolo]\nclasses=1\nnum=1\nanchors=10,14.5\nscale_x_y=1.25\n";
    if (!use_german_locale())
        cr_skip_test("no German locale, and localedef cannot make one: install locales");
    cleat_model *model;
    ASSERT_OK(cleat_model_open(&CLEAT_MODEL(.data = cfg, .size = strlen(cfg)), &model));
    const cleat_box_head *head = cleat_model_output_head(model, 0);
    cr_assert(head->anchors[0] == 10 && head->anchors[1] == 14.5f && head->scale_x_y == 1.25f);
    cleat_model_destroy(model);
}

// ---- Output ----

// Gives Cleat something to say at every level, and returns what reached stdout and stderr.
static const char *printed_by_a_run(void) {
    const char *path = rig_path("printed");
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    int out = dup(STDOUT_FILENO), error = dup(STDERR_FILENO);
    cr_assert(file >= 0 && out >= 0 && error >= 0);
    rig_write("file", "");
    dup2(file, STDOUT_FILENO);
    dup2(file, STDERR_FILENO);

    cleat_context *context;
    ASSERT_STATUS(cleat_context_create(&CLEAT_CONTEXT(.device = "no such device"), &context),
                  CLEAT_ERROR_NO_DEVICE);
    ASSERT_OK(cleat_context_create(&CLEAT_CONTEXT(.cache_dir = rig_path("file/cache")), &context));
    ASSERT_OK(workload_attempt(workload_product(), context));
    cleat_context_destroy(context);

    fflush(NULL);
    dup2(out, STDOUT_FILENO);
    dup2(error, STDERR_FILENO);
    close(file);
    close(out);
    close(error);
    void *text;
    size_t size;
    ASSERT_OK(ct_read_file(&rig_arena, path, SIZE_MAX, &text, &size));
    return text;
}

Test(host, nothing_is_printed_unless_the_variable_asks) {
    const char *printed = printed_by_a_run();
    cr_assert_str_empty(printed, "%s", printed);
    setenv("CLEAT_LOG", "info", 1);
    printed = printed_by_a_run();
    ASSERT_HAS(printed, "cleat warning: ");
    ASSERT_HAS(printed, "cleat info: using ");
    cr_assert_null(strstr(printed, "cleat debug"), "%s", printed);
}

Test(host, a_callback_takes_the_messages_in_place_of_stderr) {
    setenv("CLEAT_LOG", "debug", 1);
    rig_listen(CLEAT_LOG_OFF);
    const char *printed = printed_by_a_run();
    cr_assert_str_empty(printed, "%s", printed);
    ASSERT_HAS(rig_log(), "warning: ");
    ASSERT_HAS(rig_log(), "compiled ");
}

static const char *heard_at(cleat_log_level level, const char *variable) {
    setenv("CLEAT_LOG", variable, 1);
    rig_listen(level);
    ct_log(CLEAT_LOG_WARNING, "w");
    ct_log(CLEAT_LOG_INFO, "i");
    ct_log(CLEAT_LOG_DEBUG, "d");
    return rig_log();
}

Test(host, the_variable_overrides_the_callers_log_level) {
    cr_assert_str_eq(heard_at(CLEAT_LOG_OFF, ""), "");
    cr_assert_str_eq(heard_at(CLEAT_LOG_WARNING, ""), "warning: w\n");
    cr_assert_str_eq(heard_at(CLEAT_LOG_INFO, ""), "warning: w\ni\n");
    cr_assert_str_eq(heard_at(CLEAT_LOG_WARNING, "DEBUG"), "warning: w\ni\nd\n");
    cr_assert_str_eq(heard_at(CLEAT_LOG_DEBUG, "warning"), "warning: w\n");
    cr_assert_str_eq(heard_at(CLEAT_LOG_DEBUG, "off"), "");
}
