// What --draw writes.
#ifndef CLI_DRAW_H
#define CLI_DRAW_H

#include "picture.h"
#include "segments.h"

tool_status draw_detections(const picture *image, const cleat_detection_list *list,
                            const label_list *labels, const char *path);
tool_status draw_segments(const picture *image, const segment_map *map, const char *path);

#endif
