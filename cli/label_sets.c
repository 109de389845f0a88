#include "label_sets.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { IMAGENET_CLASSES = 1000, VOC_CLASSES = 20, COCO_CLASSES = 80, COCO_NUMBERS = 90 };

// `word` is in lower case.
static bool is(const char *name, const char *word) {
    while (*word && tolower((unsigned char)*name) == *word)
        name++, word++;
    return !*name && !*word;
}

bool labels_is_background(const char *name) {
    static const char *const spellings[] = {
        "background", "__background__", "_background_", "__background", "bg",  "dummy",
        "unlabeled",  "unlabelled",     "unknown",      "n/a",          "???",
    };
    for (int i = 0; i < TOOL_COUNT(spellings); i++)
        if (is(name, spellings[i]))
            return true;
    return false;
}

// Ten of COCO's 90 numbers never got any pictures.
static bool is_unused_in_coco(int number) {
    static const int unused[] = {11, 25, 28, 29, 44, 65, 67, 68, 70, 82};
    for (int i = 0; i < TOOL_COUNT(unused); i++)
        if (unused[i] == number)
            return true;
    return false;
}

// Leaves out `skipped` labels, and starts the others at `first_class`.
static void shift(label_list *labels, int skipped, int first_class) {
    int kept = labels->count - skipped;
    const char **names = tool_allocate((size_t)first_class + (size_t)kept, sizeof *names);
    labels->count = first_class + kept;
    for (int i = 0; i < labels->count; i++)
        names[i] = i < first_class ? "" : labels->names[skipped + i - first_class];
    free(labels->names);
    labels->names = names;
}

// From 80 names to 90 numbers, or back.
static void convert_coco(label_list *labels) {
    bool spread = labels->count == COCO_CLASSES;
    const char **names = tool_allocate(COCO_NUMBERS, sizeof *names);
    for (int number = 0, used = 0; number < COCO_NUMBERS; number++) {
        bool unused = is_unused_in_coco(number);
        if (spread)
            names[number] = unused ? "" : labels->names[used];
        else if (!unused)
            names[used] = labels->names[number];
        used += !unused;
    }
    free(labels->names);
    labels->names = names;
    labels->count = spread ? COCO_NUMBERS : COCO_CLASSES;
}

// Models with 81 classes are left alone: some put the background first, and some last.
static const char *renumber_coco(label_list *labels, int skipped, int class_count) {
    int count = labels->count - skipped;
    bool from_one = class_count == COCO_NUMBERS + 1;
    if ((count != COCO_CLASSES && count != COCO_NUMBERS) || !is(labels->names[skipped], "person") ||
        !is(labels->names[labels->count - 1], "toothbrush") ||
        (class_count != COCO_CLASSES && class_count != COCO_NUMBERS && !from_one))
        return NULL;
    shift(labels, skipped, 0);
    if (count != class_count - from_one)
        convert_coco(labels);
    shift(labels, 0, from_one);
    return "they are COCO's, and are lined up by its numbering";
}

const char *labels_renumber(label_list *labels, int class_count) {
    bool has_background = labels_is_background(labels->names[0]);
    if (has_background && labels->count == class_count + 1) {
        shift(labels, 1, 0);
        return "the first label, for the background, is left out";
    }
    bool imagenet = labels->count == IMAGENET_CLASSES && !has_background;
    bool voc = labels->count == VOC_CLASSES && is(labels->names[0], "aeroplane");
    if ((imagenet || voc) && class_count == labels->count + 1) {
        shift(labels, 0, 1);
        return imagenet ? "class 0 is taken for the background, as is usual for ImageNet"
                        : "class 0 is taken for the background, as is usual for Pascal VOC";
    }
    return renumber_coco(labels, has_background, class_count);
}
