// What Winograd's convolution and its filter gradient share: the patches, their transform, and an
// estimate of the time. kernels/winograd.h has the terms.
#ifndef CT_OPS_PATCHES_H
#define CT_OPS_PATCHES_H

#include "ops/operator.h"

typedef struct ct_patches {
    const ct_view *image,
        *result; // The convolution's input, and its output or that one's gradient.
    const int *pad;
    int inputs, outputs; // Channels.
    int size, planes;
    int squares[2], count; // Along each side of an image, and in all.
    int part;              // Those that are transformed and multiplied at once.
} ct_patches;

// Whether the convolution from `image` to `result` is one for Winograd.
bool ct_has_patches(const ct_operation *operation, const ct_view *image, const ct_view *result);
ct_patches ct_patches_of(const ct_target *target, const ct_operation *operation,
                         const ct_view *image, const ct_view *result, int size);

// In the transformed filter.
static inline double ct_filter_floats(const ct_patches *p) {
    return (double)p->planes * p->inputs * p->outputs;
}

// An estimate in multiply-adds, or 0 if the variant is not worth offering. With `transforms`, each
// run also transforms the filter or its gradient.
double ct_patches_time(const ct_target *target, const ct_patches *p, bool transforms);

// Adds a step whose kernel includes winograd.h.
ct_step *ct_add_winograd_step(ct_schedule *schedule, const ct_source *source, int size, int vector);
// The same with its grid, for `rows` rows of that many channels. It gives the vector's width.
ct_step *ct_add_transform(ct_schedule *schedule, const ct_source *source, const ct_patches *p,
                          int rows, int channels, int *vector);
// The last arguments of a kernel that walks the patches of `image` from `first`, into `planes`.
void ct_pass_patches(ct_step *step, const ct_patches *p, const ct_view *image, const int pad[2],
                     int first, const ct_view *planes);
// Fills `planes` from the image's patches, or with `squares` from the result's squares.
void ct_emit_patches(ct_schedule *schedule, const ct_patches *p, bool squares, int first,
                     const ct_view *planes);

#endif
