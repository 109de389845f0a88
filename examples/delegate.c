// Runs a float model on zeros in TensorFlow Lite, with Cleat's delegate if there is a device for
// it, and prints the start of the first output. docs/delegate.md says how to build it.
#include <cleat/delegate.h>
#include <tensorflow/lite/c/c_api.h>

#include <stdio.h>
#include <string.h>

static bool run(TfLiteInterpreter *interpreter) {
    if (!interpreter || TfLiteInterpreterAllocateTensors(interpreter) != kTfLiteOk)
        return false;
    for (int i = 0; i < TfLiteInterpreterGetInputTensorCount(interpreter); i++) {
        TfLiteTensor *input = TfLiteInterpreterGetInputTensor(interpreter, i);
        memset(TfLiteTensorData(input), 0, TfLiteTensorByteSize(input));
    }
    if (TfLiteInterpreterInvoke(interpreter) != kTfLiteOk)
        return false;

    const TfLiteTensor *output = TfLiteInterpreterGetOutputTensor(interpreter, 0);
    if (TfLiteTensorType(output) != kTfLiteFloat32) {
        fprintf(stderr, "the model ran, but this example prints only float32 outputs\n");
        return false;
    }
    const float *numbers = TfLiteTensorData(output);
    for (size_t i = 0; i < TfLiteTensorByteSize(output) / sizeof(float) && i < 8; i++)
        printf("%.4f\n", numbers[i]);
    return true;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: %s MODEL.tflite\n", argv[0]);
        return 2;
    }
    TfLiteModel *model = TfLiteModelCreateFromFile(argv[1]);
    if (!model)
        return 2; // TFLite prints its own failures.

    TfLiteInterpreterOptions *options = TfLiteInterpreterOptionsCreate();
    TfLiteDelegate *delegate;
    if (cleat_delegate_create(&CLEAT_DELEGATE(.log_level = CLEAT_LOG_INFO), &delegate) == CLEAT_OK)
        TfLiteInterpreterOptionsAddDelegate(options, delegate);
    else
        fprintf(stderr, "running on the CPU: %s\n", cleat_delegate_last_error());

    TfLiteInterpreter *interpreter = TfLiteInterpreterCreate(model, options);
    bool done = run(interpreter);

    TfLiteInterpreterDelete(interpreter);
    TfLiteInterpreterOptionsDelete(options);
    cleat_delegate_destroy(delegate);
    TfLiteModelDelete(model);
    return done ? 0 : 1;
}
