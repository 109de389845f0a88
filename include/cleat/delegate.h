// The delegate for TensorFlow Lite and LiteRT, which runs on the device each node that Cleat can.
//
// These calls are in libcleat_delegate, which holds its own copy of Cleat and needs no libcleat.
// It also loads as an external delegate, by its path. The conventions of cleat.h hold, except that
// a failure's message comes from cleat_delegate_last_error().
#ifndef CLEAT_DELEGATE_H
#define CLEAT_DELEGATE_H

#include <cleat/device.h>

struct TfLiteDelegate;

typedef struct cleat_delegate_desc {
    size_t struct_size;
    // The device, the precision, the kernel cache and so on. NULL stands for the defaults.
    const cleat_context_desc *context;
    // At CLEAT_LOG_INFO the delegate says why it leaves each node to TFLite. The environment
    // variable CLEAT_LOG overrides the level.
    cleat_log_level log_level;
    // Default: messages go to stderr. It is called from inside TFLite's calls, and must make none
    // itself. It is not called once the delegate has been destroyed.
    cleat_log_callback *log_callback;
    void *log_user;
} cleat_delegate_desc;
#define CLEAT_DELEGATE(...) CLEAT_DESCRIPTOR(cleat_delegate_desc, __VA_ARGS__)

// Opens a device, and gives what TfLiteInterpreterOptionsAddDelegate and ModifyGraphWithDelegate
// take. `desc` may be NULL for the defaults. After a failure, such as CLEAT_ERROR_NO_DEVICE, an
// application can go on without the delegate.
//
// Any number of interpreters may share a delegate, on any threads. They take turns on the device.
CLEAT_API cleat_status cleat_delegate_create(const cleat_delegate_desc *desc,
                                             struct TfLiteDelegate **delegate);

// Interpreters that use the delegate go on working, and the last of them closes the device. No
// other thread may be creating one, or allocating its tensors, during this call.
//
// TFLite may remove all delegates and apply them again, as it does at a resize if another one needs
// fixed shapes. A destroyed delegate then takes no nodes, and logs nothing: they run on TFLite's
// own kernels, and allocating fails if it has none for a custom operator.
CLEAT_API void cleat_delegate_destroy(struct TfLiteDelegate *delegate);

// The device in use, or NULL for a NULL delegate.
CLEAT_API const cleat_device_info *cleat_delegate_device(const struct TfLiteDelegate *delegate);

// Why this thread's latest failed call into the delegate failed, TFLite's calls included. Never
// NULL; valid until its next such call.
CLEAT_API const char *cleat_delegate_last_error(void);

#endif
