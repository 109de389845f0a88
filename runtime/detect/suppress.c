#include "detect/suppress.h"

#include "base/numbers.h"

#include <math.h>

// Equal scores keep the order in which they were proposed.
static bool is_better(const ct_proposal *a, const ct_proposal *b) {
    if (a->score != b->score)
        return a->score > b->score;
    return a->box != b->box ? a->box < b->box : a->class_index < b->class_index;
}

static void sink(ct_proposal *heap, int count, int place) {
    ct_proposal sinking = heap[place];
    while (place < count / 2) {
        int child = 2 * place + 1;
        child += child + 1 < count && is_better(&heap[child + 1], &heap[child]);
        if (!is_better(&heap[child], &sinking))
            break;
        heap[place] = heap[child];
        place = child;
    }
    heap[place] = sinking;
}

void ct_suppression_start(ct_suppression *suppression) {
    ct_proposals *proposals = suppression->proposals;
    for (int place = proposals->list.count / 2 - 1; place >= 0; place--)
        sink(proposals->list.items, proposals->list.count, place);
}

// In double precision, where no product of two finite floats overflows.
static bool overlaps(const ct_suppression *suppression, const float *a, const float *b) {
    double shared = 1, area_a = 1, area_b = 1, distance = 0, diagonal = 0;
    for (int low = 0, high = 2; low < 2; low++, high++) {
        double common = (double)CT_MIN(a[high], b[high]) - CT_MAX(a[low], b[low]);
        if (common <= 0)
            return false;
        double size_a = (double)a[high] - a[low], size_b = (double)b[high] - b[low];
        double hull = size_a + size_b - common, gap = (a[low] + size_a / 2) - (b[low] + size_b / 2);
        shared *= common;
        area_a *= size_a;
        area_b *= size_b;
        distance += gap * gap;
        diagonal += hull * hull;
    }
    double excess = shared / (area_a + area_b - shared) - suppression->most_overlap;
    return excess > 0 && (suppression->distance_power == 0 ||
                          excess > pow(distance / diagonal, suppression->distance_power));
}

static bool is_suppressed(const ct_suppression *suppression, const ct_proposal *proposal) {
    const ct_box *boxes = suppression->proposals->boxes.items;
    int bin = proposal->class_index % CT_CLASS_BINS;
    for (int i = 0; i < suppression->kept[bin].count; i++) {
        const ct_proposal *kept = &suppression->kept[bin].items[i];
        if (kept->class_index == proposal->class_index &&
            overlaps(suppression, boxes[kept->box].edges, boxes[proposal->box].edges))
            return true;
    }
    return false;
}

cleat_status ct_suppression_next(ct_suppression *suppression, const ct_proposal **best) {
    ct_proposals *proposals = suppression->proposals;
    ct_proposal *heap = proposals->list.items;
    *best = NULL;
    while (proposals->list.count > 0) {
        ct_proposal top = heap[0];
        heap[0] = heap[--proposals->list.count];
        sink(heap, proposals->list.count, 0);
        if (is_suppressed(suppression, &top))
            continue;
        int bin = top.class_index % CT_CLASS_BINS;
        ct_proposal *kept = CT_APPEND(&proposals->arena, &suppression->kept[bin]);
        if (!kept)
            return CT_NO_MEMORY();
        *kept = top;
        *best = kept;
        break;
    }
    return CLEAT_OK;
}
