// The device and the log, which a delegate shares with the partitions that it has made.
#ifndef CT_DELEGATE_ENGINE_H
#define CT_DELEGATE_ENGINE_H

#include "base/error.h"

#include <cleat/delegate.h>

typedef struct ct_engine ct_engine;

// By cleat_log_level, and then NULL.
extern const char *const ct_log_level_names[];

cleat_status ct_engine_create(const cleat_delegate_desc *desc, ct_engine **engine);

// Waits for this thread's turn on the device, and sends its log to the engine's until it leaves.
// The calls below need that turn.
cleat_context *ct_engine_enter(ct_engine *engine);
void ct_engine_leave(ct_engine *engine);

void ct_engine_retain(ct_engine *engine);
// Drops a reference, and leaves.
void ct_engine_release(ct_engine *engine);

// The application's callback gets no more messages.
void ct_engine_forget_callback(ct_engine *engine);

#endif
