#include "cl/verdict.h"

#include "cl/cache.h"
#include "cl/context.h"

#include <string.h>

static const char passed[] = "passed";

static ct_cached subject_of(const ct_program_verdict *verdict) {
    return (ct_cached){verdict->name, "verdict", verdict->programs, "verdict"};
}

static bool load(cleat_context *context, ct_arena *scratch, ct_program_verdict *verdict) {
    ct_cached subject = subject_of(verdict);
    size_t size;
    const char *stored = ct_cache_load(context, scratch, &subject, &size);
    const char *text = stored ? ct_format(&context->arena, "%.*s", (int)size, stored) : NULL;
    if (!text)
        return false;
    verdict->failure = strcmp(text, passed) == 0 ? NULL : text;
    return ct_keep_verdict(context, verdict, false) == CLEAT_OK;
}

bool ct_find_verdict(cleat_context *context, ct_program_verdict *verdict) {
    for (int i = 0; i < context->verdicts.count; i++) {
        if (context->verdicts.items[i].programs == verdict->programs) {
            verdict->failure = context->verdicts.items[i].failure;
            return true;
        }
    }
    ct_arena scratch = {0};
    bool found = load(context, &scratch, verdict);
    ct_arena_free(&scratch);
    return found;
}

cleat_status ct_keep_verdict(cleat_context *context, const ct_program_verdict *verdict,
                             bool lasting) {
    ct_program_verdict *kept = CT_APPEND(&context->arena, &context->verdicts);
    if (!kept)
        return CT_NO_MEMORY();
    *kept = *verdict;
    if (lasting) {
        ct_arena scratch = {0};
        ct_cached subject = subject_of(verdict);
        const char *text = verdict->failure ? verdict->failure : passed;
        ct_cache_store(context, &scratch, &subject, text, strlen(text));
        ct_arena_free(&scratch);
    }
    return CLEAT_OK;
}
