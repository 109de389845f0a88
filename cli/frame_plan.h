// What resample.h does to a picture, done on the device to a frame of RGB bytes.
#ifndef CLI_FRAME_PLAN_H
#define CLI_FRAME_PLAN_H

#include "resample.h"

// The plan takes [1, height, width, 3] bytes, and gives a tensor that can serve as `input`.
tool_status frame_plan_create(cleat_context *context, int width, int height,
                              const resample_target *target, const cleat_tensor_desc *input,
                              cleat_plan **plan);

#endif
