// These tables are fixed, so that a geometric mean compares across versions and devices, and so
// that no shape comes or goes for how it turned out. Try other shapes with --shape.
#include "shapes.h"

// M, N, K, batch, A transposed, B transposed. A layer's M is its pixels, N its output channels, and
// K its window's area times its input channels.
const workload gemm_workloads[] = {
    {"square 256", .gemm = {256, 256, 256, 1, false, false}, .quick = true},
    {"square 512", .gemm = {512, 512, 512, 1, false, false}},
    {"square 1024", .gemm = {1024, 1024, 1024, 1, false, false}},
    {"mobilenet pointwise 112", .gemm = {12544, 64, 32, 1, false, false}},
    {"mobilenet pointwise 14", .gemm = {196, 512, 512, 1, false, false}, .quick = true},
    {"resnet 3x3 56", .gemm = {3136, 64, 576, 1, false, false}},
    {"resnet 3x3 7", .gemm = {49, 512, 4608, 1, false, false}},
    {"yolo-tiny 3x3 13", .gemm = {169, 1024, 4608, 1, false, false}},
    {"dense batch 1", .gemm = {1, 1000, 2048, 1, false, false}},
    {"dense batch 1, B transposed", .gemm = {1, 1000, 2048, 1, false, true}, .quick = true},
    {"primes, small", .gemm = {67, 131, 97, 1, false, false}},
    {"primes, large", .gemm = {509, 383, 769, 1, false, false}},
    {"weight gradient, A transposed", .gemm = {576, 128, 784, 1, true, false}},
    {"attention, batch 12", .gemm = {128, 128, 64, 12, false, true}},
    {.name = NULL},
};

// {Batch, height, width, channels}, output channels, window, stride, groups.
const workload conv_workloads[] = {
    {"mobilenet first", .conv = {{1, 224, 224, 3}, 32, 3, 2, 1}, .quick = true},
    {"mobilenet depthwise 112", .conv = {{1, 112, 112, 32}, 32, 3, 1, 32}},
    {"mobilenet depthwise 56, stride 2", .conv = {{1, 56, 56, 128}, 128, 3, 2, 128}, .quick = true},
    {"mobilenet pointwise 56", .conv = {{1, 56, 56, 128}, 128, 1, 1, 1}},
    {"mobilenet pointwise 7", .conv = {{1, 7, 7, 1024}, 1024, 1, 1, 1}},
    {"resnet first", .conv = {{1, 224, 224, 3}, 64, 7, 2, 1}},
    {"resnet 3x3 56", .conv = {{1, 56, 56, 64}, 64, 3, 1, 1}},
    {"resnet 3x3 14", .conv = {{1, 14, 14, 256}, 256, 3, 1, 1}, .quick = true},
    {"resnet 3x3 7", .conv = {{1, 7, 7, 512}, 512, 3, 1, 1}},
    {"resnet shortcut, stride 2", .conv = {{1, 56, 56, 64}, 128, 1, 2, 1}},
    {"resnet 3x3 28, batch 8", .conv = {{8, 28, 28, 128}, 128, 3, 1, 1}},
    {"resnext 3x3 28, 32 groups", .conv = {{1, 28, 28, 256}, 256, 3, 1, 32}},
    {"yolo-tiny first", .conv = {{1, 416, 416, 3}, 16, 3, 1, 1}},
    {"yolo-tiny 3x3 13", .conv = {{1, 13, 13, 512}, 1024, 3, 1, 1}},
    {"yolo-tiny head", .conv = {{1, 26, 26, 256}, 255, 1, 1, 1}},
    {"primes", .conv = {{1, 37, 53, 19}, 43, 5, 1, 1}},
    {.name = NULL},
};

// {Batch, height, width, channels}, window, stride.
const workload pool_workloads[] = {
    {"resnet max", .pool = {{1, 112, 112, 64}, 3, 2, CLEAT_POOL_MAX}, .quick = true},
    {"yolo-tiny max", .pool = {{1, 416, 416, 16}, 2, 2, CLEAT_POOL_MAX}},
    {"inception average", .pool = {{1, 35, 35, 256}, 3, 1, CLEAT_POOL_AVERAGE}},
    {"resnet global average", .pool = {{1, 7, 7, 2048}, 0, 1, CLEAT_POOL_AVERAGE}, .quick = true},
    {"primes max", .pool = {{3, 37, 53, 19}, 3, 2, CLEAT_POOL_MAX}},
    {.name = NULL},
};

// Rows, columns. The large tensor is 8 images of 112x112x64, and the small one is 14x14x96.
const workload activation_workloads[] = {
    {"relu, large", .elementwise = {100352, 64, ELEMENTWISE_ACTIVATION, CLEAT_RELU}, .quick = true},
    {"hard_swish, large", .elementwise = {100352, 64, ELEMENTWISE_ACTIVATION, CLEAT_HARD_SWISH}},
    {"sigmoid, large", .elementwise = {100352, 64, ELEMENTWISE_ACTIVATION, CLEAT_SIGMOID}},
    {"gelu, large", .elementwise = {100352, 64, ELEMENTWISE_ACTIVATION, CLEAT_GELU}},
    {"mish, large", .elementwise = {100352, 64, ELEMENTWISE_ACTIVATION, CLEAT_MISH}},
    {"relu, small", .elementwise = {196, 96, ELEMENTWISE_ACTIVATION, CLEAT_RELU}},
    {"sigmoid, small", .elementwise = {196, 96, ELEMENTWISE_ACTIVATION, CLEAT_SIGMOID}},
    {"softmax, classifier", .elementwise = {1, 1001, ELEMENTWISE_SOFTMAX, CLEAT_IDENTITY}},
    {"softmax, attention", .elementwise = {1536, 128, ELEMENTWISE_SOFTMAX, CLEAT_IDENTITY},
     .quick = true},
    {"broadcast add, large", .elementwise = {100352, 64, ELEMENTWISE_ADD_ROW, CLEAT_IDENTITY}},
    {.name = NULL},
};
