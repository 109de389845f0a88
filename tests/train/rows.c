// The table of gradients under test. The columns are gradient_row's.
#include "train/cases.h"
#include "train/harness.h"

SMALL_GRADIENT_ROW(activation, generate_sloped_activation, .cases = 16, .small = 3)
GRADIENT_ROW(unary, generate_sloped_unary, .cases = 9)
GRADIENT_ROW(binary, generate_sloped_binary, .cases = 11)
GRADIENT_ROW(select, generate_select, .cases = 2)
GRADIENT_ROW(softmax, generate_sloped_softmax, .cases = 6)
GRADIENT_ROW(reduce, generate_sloped_reduce, .cases = 5)
GRADIENT_ROW(cumsum, generate_cumsum, .cases = 4)
GRADIENT_ROW(gemm, generate_gemm, .cases = 16)
GRADIENT_ROW(conv2d, generate_conv2d, .cases = 14, .probes = 64)
GRADIENT_ROW(transposed_conv2d, generate_transposed_conv2d, .cases = 6, .probes = 64)
GRADIENT_ROW(pad, generate_pad, .cases = 7)
GRADIENT_ROW(concat, generate_concat, .cases = 4)
GRADIENT_ROW(reshape, generate_reshape, .cases = 2)
GRADIENT_ROW(transpose, generate_transpose, .cases = 4)
GRADIENT_ROW(broadcast, generate_broadcast, .cases = 4)
SMALL_GRADIENT_ROW(slice, generate_slice, .cases = 12, .small = 1)
SMALL_GRADIENT_ROW(resize, generate_resize, .cases = 18, .small = 2)
SMALL_GRADIENT_ROW(gather, generate_sloped_gather, .cases = 13, .small = 1, .probes = 400)
GRADIENT_ROW(branches, generate_branches, .cases = 2)
