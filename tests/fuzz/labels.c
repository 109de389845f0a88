// A file of labels, for models with as many classes or not.
#include "labels.h"
#include "support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    label_list labels = {0};
    if (labels_read(fuzz_save(NULL, data, size), &labels) == TOOL_OK) {
        int counts[] = {0, 1, 80, 90, 91, labels.count - 1, labels.count, labels.count + 1};
        int class_count = counts[fuzz_touch(data, size) % TOOL_COUNT(counts)];
        labels_match(&labels, class_count);
        for (int i = -1; i <= class_count; i++) {
            const char *name = labels_name(&labels, i);
            EXPECT(!name || *name);
            if (name)
                fuzz_touch_text(name);
        }
    }
    labels_free(&labels);
    return 0;
}
