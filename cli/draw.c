#include "draw.h"

#include "canvas.h"
#include "font.h"

#include <math.h>
#include <stdlib.h>

enum { LONGEST_TAG = 32 };

// Steps of the golden ratio round the colour wheel keep any few classes far apart.
static colour class_colour(int class_index) {
    double hue = fmod(0.33 + class_index * 0.6180339887, 1) * 6;
    colour paint;
    for (int channel = 0; channel < 3; channel++) {
        double distance = fabs(fmod(hue - 2 * channel + 9, 6) - 3);
        paint.rgb[channel] = (uint8_t)(55 + 200 * fmin(fmax(2 - distance, 0), 1));
    }
    return paint;
}

// As "cat 87%". A label that the font cannot show gives way to the class's number.
static tool_phrase tag_text(const canvas *page, int class_index, const char *label, double share) {
    tool_text name = {0};
    if (!label || !font_spell(label, &name)) {
        tool_text_free(&name);
        tool_append(&name, "class %d", class_index);
    }
    int capacity = canvas_tag_capacity(page), figures = (int)sizeof "100%";
    int room = (capacity < LONGEST_TAG ? capacity : LONGEST_TAG) - figures;
    tool_phrase tag;
    snprintf(tag.text, sizeof tag.text, "%.*s %s%.0f%%", room > 1 ? room : 1, name.bytes,
             share < 0.01 ? "<" : "", fmax(1, fmin(share * 100, 100)));
    tool_text_free(&name);
    return tag;
}

static cleat_area area_of(const canvas *page, const cleat_detection *detection) {
    int edges[4];
    for (int i = 0; i < 4; i++)
        edges[i] = (int)lroundf(detection->box[i] * (float)page->zoom);
    return (cleat_area){edges[0], edges[1], edges[2] - edges[0], edges[3] - edges[1]};
}

static void outline(canvas *page, cleat_area box, colour paint) {
    int pen = page->pen + page->pen / 2;
    canvas_fill(page, (cleat_area){box.x, box.y, box.width, pen}, paint);
    canvas_fill(page, (cleat_area){box.x, box.y + box.height - pen, box.width, pen}, paint);
    canvas_fill(page, (cleat_area){box.x, box.y, pen, box.height}, paint);
    canvas_fill(page, (cleat_area){box.x + box.width - pen, box.y, pen, box.height}, paint);
}

static bool is_clear(cleat_area tag, const cleat_area *taken, int count) {
    for (const cleat_area *other = taken; other < taken + count; other++)
        if (tag.x < other->x + other->width && other->x < tag.x + tag.width &&
            tag.y < other->y + other->height && other->y < tag.y + tag.height)
            return false;
    return true;
}

// A tag goes above its box, or else down its left side until it is clear of the earlier tags.
static bool place_tag(const canvas *page, cleat_area box, const cleat_area *taken, int count,
                      cleat_area *tag) {
    tag->x = box.x + tag->width <= page->width ? box.x : page->width - tag->width;
    tag->x = tag->x < 0 ? 0 : tag->x;
    tag->y = box.y >= tag->height ? box.y - tag->height : box.y;
    for (; tag->y <= box.y + box.height; tag->y += tag->height)
        if ((tag->y + tag->height <= page->height || count == 0) && is_clear(*tag, taken, count))
            return true;
    return false;
}

static tool_status save_and_free(canvas *page, const char *path) {
    tool_status status = canvas_save(page, path);
    canvas_free(page);
    return status;
}

tool_status draw_detections(const picture *image, const cleat_detection_list *list,
                            const label_list *labels, const char *path) {
    canvas page = canvas_create(image);
    int count = cleat_detection_list_count(list), tags = 0;
    for (int i = count - 1; i >= 0; i--) {
        const cleat_detection *found = cleat_detection_list_get(list, i);
        outline(&page, area_of(&page, found), class_colour(found->class_index));
    }
    cleat_area *taken = tool_allocate((size_t)count, sizeof *taken);
    for (int i = 0; i < count; i++) {
        const cleat_detection *found = cleat_detection_list_get(list, i);
        int class_index = found->class_index;
        tool_phrase tag =
            tag_text(&page, class_index, labels_name(labels, class_index), found->score);
        taken[tags] = canvas_tag_size(&page, tag.text);
        if (place_tag(&page, area_of(&page, found), taken, tags, &taken[tags]))
            canvas_tag(&page, taken[tags++], tag.text, class_colour(class_index));
    }
    free(taken);
    return save_and_free(&page, path);
}

static void draw_legend(canvas *page, const segment_map *map) {
    for (int i = 0, y = 0; i < map->segment_count; i++) {
        const segment *part = &map->segments[i];
        bool is_background = map->has_background && part->class_index == 0;
        const char *role = is_background ? "background" : map->is_mask ? "foreground" : NULL;
        tool_phrase tag =
            tag_text(page, part->class_index, part->label ? part->label : role, part->share);
        cleat_area area = canvas_tag_size(page, tag.text);
        if (i > 0 && y + area.height > page->height)
            return;
        area.y = y;
        y += area.height;
        canvas_tag(page, area, tag.text,
                   is_background ? (colour){{40, 40, 40}} : class_colour(part->class_index));
    }
}

tool_status draw_segments(const picture *image, const segment_map *map, const char *path) {
    canvas page = canvas_create(image);
    int painted = 0;
    colour paint = class_colour(painted);
    for (int y = 0; y < page.height; y++) {
        for (int x = 0; x < page.width; x++) {
            int class_index =
                segments_class_at(map, (x + 0.5) / page.width, (y + 0.5) / page.height);
            if (class_index != painted)
                paint = class_colour(class_index);
            painted = class_index;
            if (class_index != 0 || !map->has_background)
                canvas_tint(&page, x, y, paint);
        }
    }
    draw_legend(&page, map);
    return save_and_free(&page, path);
}
