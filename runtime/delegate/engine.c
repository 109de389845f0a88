#include "delegate/engine.h"

#include "base/plugin.h"
#include "base/system.h"

struct ct_engine {
    ct_arena arena;
    ct_mutex *mutex;
    int references;
    cleat_context *context;
    cleat_log_level log_level;
    cleat_log_callback *log_callback;
    void *log_user;
};

// Cleat has one log, and each delegate has its own.
static CT_THREAD_LOCAL const ct_engine *entered;

static void route_message(cleat_log_level level, const char *message, void *user) {
    (void)user;
    // With CLEAT_LOG set, only the messages that it asks for get this far.
    char setting[2];
    if (!entered ||
        (level > entered->log_level && !ct_environment("CLEAT_LOG", setting, sizeof setting)))
        return;
    if (entered->log_callback)
        entered->log_callback(level, message, entered->log_user);
    else
        fprintf(stderr, "cleat %s: %s\n", ct_log_level_names[level], message);
}

const char *const ct_log_level_names[] = {"off", "warning", "info", "debug", NULL};

cleat_status ct_engine_create(const cleat_delegate_desc *desc, ct_engine **engine) {
    ct_engine *made = ct_allocate_owner(sizeof *made);
    if (!made)
        return CT_NO_MEMORY();
    made->mutex = ct_mutex_create(&made->arena);
    if (!made->mutex) {
        ct_arena_free(&made->arena);
        return CT_NO_MEMORY();
    }
    made->references = 1;
    made->log_level = desc->log_level;
    made->log_callback = desc->log_callback;
    made->log_user = desc->log_user;
    cleat_set_log(CLEAT_LOG_DEBUG, route_message, NULL);
    ct_shield_drivers(true);

    ct_engine_enter(made);
    cleat_status status = cleat_context_create(desc->context, &made->context);
    if (status != CLEAT_OK) {
        ct_log(CLEAT_LOG_WARNING, "there is no delegate: %s", cleat_last_error());
        ct_engine_release(made);
        return status;
    }
    ct_engine_leave(made);
    *engine = made;
    return CLEAT_OK;
}

cleat_context *ct_engine_enter(ct_engine *engine) {
    ct_mutex_lock(engine->mutex);
    entered = engine;
    return engine->context;
}

void ct_engine_leave(ct_engine *engine) {
    entered = NULL;
    ct_mutex_unlock(engine->mutex);
}

void ct_engine_retain(ct_engine *engine) {
    engine->references++;
}

void ct_engine_release(ct_engine *engine) {
    bool last = --engine->references == 0;
    ct_engine_leave(engine);
    if (!last)
        return;
    cleat_context_destroy(engine->context);
    ct_mutex_destroy(engine->mutex);
    ct_arena_free(&engine->arena);
}

void ct_engine_forget_callback(ct_engine *engine) {
    if (engine->log_callback)
        engine->log_level = CLEAT_LOG_OFF;
    engine->log_callback = NULL;
}
