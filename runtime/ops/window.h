// What convolution, pooling and resizing share: images, and a window that slides over them.
#ifndef CT_OPS_WINDOW_H
#define CT_OPS_WINDOW_H

#include "ops/operator.h"

enum { CT_BATCH, CT_HEIGHT, CT_WIDTH, CT_CHANNELS };

// The largest side of a window, with its dilation, and of its stride and padding. It keeps every
// coordinate, in the padding too, within 32 bits.
enum { CT_MAX_WINDOW = 1 << 28 };

cleat_status ct_check_image(const cleat_shape *input);

// Takes a window whose size, stride and dilation are set, with 0 for 1. Sets its padding, and the
// height and width of `output`.
cleat_status ct_fit_window(ct_window *window, cleat_padding padding, const int before[2],
                           const int after[2], const cleat_shape *input, cleat_shape *output);

// WINDOW_PARAMETERS in kernels/window.h.
void ct_pass_window(ct_step *step, const ct_window *window, const ct_problem *problem);

// For a weighted mean of its one input: where both sides have the same quantisation, the problem on
// the elements as they are. That is less work, and rounds ties as TFLite does. `input` holds a
// view.
ct_problem ct_without_shared_scale(const ct_problem *problem, ct_view *input);

// Offers the vector widths for a kernel whose cells are vectors of the output's channels.
void ct_propose_channel_vectors(const ct_schedule *schedule, const ct_problem *problem,
                                ct_candidates *list);
// Whether such a kernel's accesses to its first input and its output are all aligned.
bool ct_channels_aligned(const ct_problem *problem);

// The input pixels under a row of that many neighbouring windows.
int64_t ct_window_span(const ct_window *window, int64_t pixels);

#endif
