#include "formats/foreign.h"

#include "base/numbers.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static const char picture[] = "it is a picture, not a model: give the model file instead";

static const struct {
    const char *start;
    const char *explanation;
} signatures[] = {
    {"\x89PNG", picture},
    {"\xff\xd8\xff", picture},
    {"BM", picture},
    {"\x93NUMPY", "it is a NumPy array, not a model: give the model file instead"},
    {"version https://git-lfs",
     "it is a Git LFS pointer, not the model itself: fetch that with `git lfs pull`"},
    {"PK\x03\x04", "it is a zip archive: unpack the .tflite file from it, or, if it is a Keras or "
                   "PyTorch model, convert it to .tflite"},
    {"\x1f\x8b", "it is compressed with gzip: unpack the .tflite file from it"},
    {"\x89HDF", "it is an HDF5 file, as Keras saves: convert the model to .tflite"},
};

static bool is_markup(const uint8_t *bytes, size_t size) {
    size_t i = size >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    while (i < size && (bytes[i] == ' ' || (bytes[i] >= '\t' && bytes[i] <= '\r')))
        i++;
    return i + 1 < size && bytes[i] == '<' && bytes[i + 1] > ' ';
}

// ONNX and SavedModel files both begin with a small version number in field 1, followed by a field
// of bytes or a second number.
static bool is_protobuf_model(const uint8_t *bytes, size_t size) {
    return size >= 3 && bytes[0] == 0x08 && bytes[1] > 0 && bytes[1] < 0x20 && bytes[2] >= 0x10 &&
           (bytes[2] % 8 == 2 || bytes[2] % 8 == 0);
}

static const char *identify(const void *bytes, size_t size) {
    if (size == 0)
        return "it is empty: download or export the model again";
    for (int i = 0; i < CT_COUNT(signatures); i++) {
        size_t length = strlen(signatures[i].start);
        if (size >= length && memcmp(bytes, signatures[i].start, length) == 0)
            return signatures[i].explanation;
    }
    if (is_markup(bytes, size))
        return "it is a web page, not a model: download the raw file that the page links to";
    if (is_protobuf_model(bytes, size))
        return "it looks like an ONNX model or a TensorFlow SavedModel: convert it to .tflite";
    return NULL;
}

const char *ct_explain_foreign_file(const void *bytes, size_t size) {
    const char *known = identify(bytes, size);
    if (known)
        return known;
    if (size < 8)
        return "it is truncated, with too few bytes for a header: download or export it again";
    return "it is not a TFLite model, which has \"TFL3\" at byte 4, nor a Darknet cfg: give a "
           ".tflite file, or a .cfg and its weights";
}

const char *ct_explain_foreign_cfg(const void *bytes, size_t size) {
    const char *known = identify(bytes, size);
    return known ? known : "give the text file that lists the network's layers";
}
