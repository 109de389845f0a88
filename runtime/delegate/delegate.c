// The delegate as TFLite and applications see it.
#include "base/descriptor.h"
#include "base/system.h"
#include "delegate/claim.h"
#include "delegate/engine.h"
#include "delegate/partition.h"

// TFLite reads a delegate for as long as an interpreter lives, and does not say when that ends. So
// this much is never freed, and the list keeps it from looking like a leak.
typedef struct delegate_shell {
    ct_arena arena;
    TfLiteDelegate delegate;
    ct_engine *engine; // NULL once the delegate has been destroyed.
    const cleat_device_info *device;
    struct delegate_shell *next;
} delegate_shell;

static delegate_shell *volatile all_shells;

static cleat_status take_over(ct_abi_context *context, delegate_shell *shell,
                              cleat_context *device) {
    const ct_abi_ints *nodes;
    if (context->get_execution_plan(context, &nodes) != CT_ABI_OK || nodes->count == 0)
        return CLEAT_OK;
    ct_release release = ct_release_measure(context);
    ct_log(CLEAT_LOG_DEBUG, "TFLite's structs are those of release 2.%d or later",
           release.earliest);
    if (ct_release_check(&release) != CLEAT_OK) {
        ct_log(CLEAT_LOG_WARNING, "every node stays with TFLite: %s", cleat_last_error());
        return CLEAT_OK;
    }
    ct_subgraph *subgraph;
    CT_TRY(ct_subgraph_create(context, &release, &subgraph));
    ct_trials trials = {.device = device};
    cleat_status status = ct_claim(context, subgraph, &trials, &nodes);
    if (status == CLEAT_OK)
        status = ct_partitions_install(context, &release, &shell->delegate, shell->engine, subgraph,
                                       &trials, nodes);
    ct_trials_clear(&trials);
    ct_subgraph_release(subgraph);
    return status;
}

// Called for each subgraph, and again after a resize if another delegate needs fixed shapes.
static int prepare(ct_abi_context *context, TfLiteDelegate *delegate) {
    delegate_shell *shell = delegate->data;
    if (!shell->engine)
        return CT_ABI_OK;
    cleat_status status = take_over(context, shell, ct_engine_enter(shell->engine));
    ct_engine_leave(shell->engine);
    return ct_answer_tflite(context, status);
}

cleat_status cleat_delegate_create(const cleat_delegate_desc *desc, TfLiteDelegate **delegate) {
    CT_REQUIRE(delegate);
    *delegate = NULL;
    cleat_delegate_desc settings;
    CT_TRY(CT_READ_DESCRIPTOR(&settings, desc));
    if ((unsigned)settings.log_level > CLEAT_LOG_DEBUG)
        return CT_INVALID("the log level is %d: use one of the CLEAT_LOG_* values",
                          (int)settings.log_level);
    delegate_shell *shell = ct_allocate_owner(sizeof *shell);
    if (!shell)
        return CT_NO_MEMORY();
    cleat_status status = ct_engine_create(&settings, &shell->engine);
    if (status != CLEAT_OK) {
        ct_arena_free(&shell->arena);
        return status;
    }
    shell->device = cleat_context_device(ct_engine_enter(shell->engine));
    ct_engine_leave(shell->engine);
    // Without this flag TFLite would first prepare its own kernels, and fail at a custom operator.
    shell->delegate =
        (TfLiteDelegate){.data = shell, .prepare = prepare, .flags = CT_ABI_ALLOW_DYNAMIC_TENSORS};
    ct_global_lock();
    shell->next = all_shells;
    all_shells = shell;
    ct_global_unlock();
    *delegate = &shell->delegate;
    return CLEAT_OK;
}

void cleat_delegate_destroy(TfLiteDelegate *delegate) {
    delegate_shell *shell = delegate ? delegate->data : NULL;
    if (!shell || !shell->engine)
        return;
    ct_engine *engine = shell->engine;
    shell->engine = NULL;
    shell->device = NULL;
    ct_engine_enter(engine);
    ct_engine_forget_callback(engine);
    ct_engine_release(engine);
}

const cleat_device_info *cleat_delegate_device(const TfLiteDelegate *delegate) {
    return delegate ? ((const delegate_shell *)delegate->data)->device : NULL;
}

const char *cleat_delegate_last_error(void) {
    return cleat_last_error();
}
