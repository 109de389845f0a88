// A step's arguments, and the options that tell its kernel their types.
#include "base/text.h"
#include "ops/schedule.h"

#include <stdio.h>
#include <string.h>

// A step with too many arguments loses the last, which the driver then reports.
static void pass(ct_step *step, const ct_argument *argument) {
    if (step->argument_count < CT_MAX_ARGUMENTS)
        step->arguments[step->argument_count++] = *argument;
}

void ct_pass_numbers(ct_step *step, const void *numbers, size_t size) {
    ct_argument argument = {.kind = CT_NUMBERS, .size = (int)size};
    memcpy(&argument.value, numbers, size);
    pass(step, &argument);
}

void ct_pass_faults(ct_step *step) {
    pass(step, &(ct_argument){.kind = CT_FAULTS});
}

// The names in kernels/storage.h.
static const char *storage_of(cleat_dtype dtype) {
    static const char *const names[] = {
        [CLEAT_FLOAT32] = "float", [CLEAT_FLOAT16] = "half", [CLEAT_INT32] = "int",
        [CLEAT_UINT8] = "uchar",   [CLEAT_INT8] = "char",    [CLEAT_INT16] = "short",
        [CLEAT_INT64] = "long",    [CLEAT_BOOL] = "uchar",
    };
    return names[dtype];
}

static const char *form_of(ct_type type, bool written) {
    if (ct_is_quantised(type))
        return type.quantisation.scale == 1 ? "shifted" : "scaled";
    if (written && type.dtype == CLEAT_BOOL)
        return "truth";
    return written && type.dtype == CLEAT_FLOAT16 ? "limited" : "plain";
}

const char *ct_use_storage(ct_step *step, cleat_dtype dtype) {
    char has_type[24];
    snprintf(has_type, sizeof has_type, " -DHAS_%s", storage_of(dtype));
    if (dtype != CLEAT_FLOAT32 && !strstr(step->options, has_type))
        ct_append(step->options, sizeof step->options, "%s", has_type);
    return storage_of(dtype);
}

void ct_pass_tensor(ct_step *step, const char *name, const ct_view *view, int use) {
    const cleat_quantisation *quantisation = &view->type.quantisation;
    bool written = use & CT_WRITTEN;
    step->has_int64 |= view->type.dtype == CLEAT_INT64;
    const char *storage = ct_use_storage(step, view->type.dtype);
    ct_append(step->options, sizeof step->options, " -D%s_TYPE=%s -D%s_FORM=%s", name, storage,
              name, form_of(view->type, written));

    pass(step, &(ct_argument){.kind = CT_BUFFER, .block = view->block});
    pass(step, &(ct_argument){CT_OFFSET, view->block, sizeof(int32_t), {{view->offset}}});
    if (ct_is_quantised(view->type))
        CT_PASS_FLOATS(step, written ? 1 / quantisation->scale : quantisation->scale,
                       (float)quantisation->zero_point);
    else if (written && view->type.dtype == CLEAT_FLOAT16)
        ct_pass_faults(step);
    if (!(use & CT_FLAT))
        CT_PASS_INTS(step, view->row_stride);
}

void ct_compute_exactly(ct_step *step, bool wide) {
    step->number = wide ? CLEAT_INT64 : CLEAT_INT32;
    ct_define_word(step, "NUMBER", storage_of(step->number));
}

bool ct_any_int64(const ct_view *views, int count) {
    for (int i = 0; i < count; i++)
        if (views[i].type.dtype == CLEAT_INT64)
            return true;
    return false;
}

void ct_pass_number(ct_step *step, double value) {
    if (step->number == CLEAT_FLOAT32) {
        CT_PASS_FLOATS(step, (float)value);
        return;
    }
    int64_t integer = ct_saturate(step->number, value);
    if (step->number == CLEAT_INT64)
        ct_pass_numbers(step, &integer, sizeof integer);
    else
        CT_PASS_INTS(step, (int32_t)integer);
}

ct_view ct_as_bits(const ct_view *view) {
    size_t size = cleat_dtype_size(view->type.dtype);
    ct_view bits = *view;
    bits.type = CT_PLAIN(size == 1 ? CLEAT_UINT8 : size == 2 ? CLEAT_INT16 : view->type.dtype);
    return bits;
}
