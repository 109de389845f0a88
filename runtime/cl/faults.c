#include "cl/faults.h"

#include "cl/buffer.h"

#include <string.h>

static const char *const messages[CT_FAULT_COUNT] = {
    [CT_FAULT_OVERFLOW] = "a value overflowed float16, which ends at 65504, so the results are "
                          "wrong: use the precision f32, and float32 tensors",
    [CT_FAULT_INDEX] = "an index lay outside the tensor that it picks from, so the results are "
                       "wrong: check the inputs",
    [CT_FAULT_DIVISOR] = "an integer was divided by 0, so the results are wrong: check the inputs",
};

static ct_region region_of(const ct_faults *faults) {
    return (ct_region){faults->buffer, 0, sizeof faults->words, 1, sizeof faults->words};
}

static cleat_status clear(cleat_context *context) {
    ct_region region = region_of(&context->faults);
    memset(context->faults.words, 0, sizeof context->faults.words);
    return ct_buffer_write(context, &region, context->faults.words, true);
}

cleat_status ct_fault_buffer(cleat_context *context, cl_mem *buffer) {
    ct_faults *faults = &context->faults;
    cleat_status status = CLEAT_OK;
    if (!faults->buffer) {
        CT_TRY(ct_buffer_create(context, sizeof faults->words, &faults->buffer));
        status = clear(context);
    }
    if (status != CLEAT_OK) {
        ct_buffer_destroy(context, faults->buffer);
        faults->buffer = NULL;
    }
    *buffer = faults->buffer;
    return status;
}

ct_faults ct_set_faults_aside(cleat_context *context) {
    ct_faults earlier = context->faults;
    context->faults = (ct_faults){0};
    return earlier;
}

void ct_restore_faults(cleat_context *context, const ct_faults *earlier) {
    ct_buffer_destroy(context, context->faults.buffer);
    context->faults = *earlier;
}

void ct_expect_faults(cleat_context *context, bool possible) {
    context->faults.possible |= possible;
    context->faults.found = NULL;
}

static cleat_status start_reading(cleat_context *context, int32_t *words) {
    ct_region region = region_of(&context->faults);
    return context->faults.possible ? ct_buffer_start_read(context, &region, words, NULL)
                                    : CLEAT_OK;
}

cleat_status ct_start_reading_faults(cleat_context *context) {
    return start_reading(context, context->faults.words);
}

cleat_status ct_report_faults(cleat_context *context) {
    ct_faults *faults = &context->faults;
    for (int kind = 0; faults->possible && kind < CT_FAULT_COUNT; kind++) {
        if (faults->words[kind]) {
            faults->found = messages[kind];
            CT_TRY(clear(context));
        }
    }
    faults->possible = false;
    return faults->found ? CT_FAIL(CLEAT_ERROR_RANGE, "%s", faults->found) : CLEAT_OK;
}

cleat_status ct_start_copying_faults(cleat_context *context, int32_t words[CT_FAULT_COUNT]) {
    for (int kind = 0; kind < CT_FAULT_COUNT; kind++)
        words[kind] = context->faults.found == messages[kind];
    return start_reading(context, words);
}

cleat_status ct_report_copied_faults(cleat_context *context, const int32_t words[CT_FAULT_COUNT]) {
    for (int kind = 0; kind < CT_FAULT_COUNT; kind++) {
        if (words[kind]) {
            CT_TRY(cleat_context_finish(context)); // It clears the device's words for later runs.
            return CT_FAIL(CLEAT_ERROR_RANGE, "%s", messages[kind]);
        }
    }
    return CLEAT_OK;
}
