// The two entry points of an external delegate, whose options are text.
#include "base/text.h"
#include "delegate/abi.h"
#include "delegate/engine.h"

#include <string.h>

CLEAT_API TfLiteDelegate *tflite_plugin_create_delegate(const char *const *keys,
                                                        const char *const *values, size_t count,
                                                        void (*report_error)(const char *));
CLEAT_API void tflite_plugin_destroy_delegate(TfLiteDelegate *delegate);

// `words` ends with NULL.
static cleat_status choose(const char *what, const char *given, const char *const *words,
                           int *choice) {
    char list[64] = "";
    for (*choice = 0; words[*choice]; ++*choice) {
        if (ct_equal_ignoring_case(given, words[*choice]))
            return CLEAT_OK;
        const char *separator = words[*choice + 1] ? ", " : " or ";
        ct_append(list, sizeof list, "%s%s", *choice ? separator : "", words[*choice]);
    }
    return CT_INVALID("the delegate has no %s \"%.200s\": use %s", what, given, list);
}

static cleat_status read_option(const char *key, const char *value, cleat_context_desc *context,
                                cleat_delegate_desc *desc) {
    enum { DEVICE, PRECISION, CACHE_DIR, LOG_LEVEL };
    static const char *const keys[] = {"device", "precision", "cache_dir", "log_level", NULL};
    static const char *const precisions[] = {"f32", "f16", NULL};
    int option, choice;
    CT_TRY(choose("option", key, keys, &option));
    switch (option) {
    case DEVICE:
        context->device = value;
        break;
    case PRECISION:
        CT_TRY(choose(keys[option], value, precisions, &choice));
        context->precision = (cleat_precision)choice;
        break;
    case CACHE_DIR:
        context->cache_dir = value;
        break;
    default:
        CT_TRY(choose(keys[option], value, ct_log_level_names, &choice));
        desc->log_level = (cleat_log_level)choice;
    }
    return CLEAT_OK;
}

static cleat_status create(const char *const *keys, const char *const *values, int count,
                           TfLiteDelegate **delegate) {
    cleat_context_desc context = CLEAT_CONTEXT(.device = NULL);
    cleat_delegate_desc desc = CLEAT_DELEGATE(.context = &context);
    for (int i = 0; i < count; i++) {
        if (!keys || !values || !keys[i] || !values[i])
            return CT_INVALID("the delegate's option %d lacks its name or its value", i);
        CT_TRY(read_option(keys[i], values[i], &context, &desc));
    }
    return cleat_delegate_create(&desc, delegate);
}

TfLiteDelegate *tflite_plugin_create_delegate(const char *const *keys, const char *const *values,
                                              size_t count, void (*report_error)(const char *)) {
    TfLiteDelegate *delegate = NULL;
    // Python passes the count as an int, which may leave anything in its upper half.
    if (create(keys, values, (int)count, &delegate) != CLEAT_OK && report_error)
        report_error(cleat_last_error());
    return delegate;
}

void tflite_plugin_destroy_delegate(TfLiteDelegate *delegate) {
    cleat_delegate_destroy(delegate);
}
