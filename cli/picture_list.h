// The pictures in a folder, in the order of their names' bytes.
#ifndef CLI_PICTURE_LIST_H
#define CLI_PICTURE_LIST_H

#include "common/tool.h"

typedef struct listed_picture {
    tool_text path;
    // For the files made of it: its name, without the extension unless two pictures would share
    // that.
    tool_text name;
} listed_picture;

typedef struct picture_list {
    const char *folder;
    listed_picture *items;
    int count, capacity;
    int other_files;
} picture_list;

// Fails if there are none. Free the list even so.
tool_status picture_list_read(const char *folder, picture_list *list);
void picture_list_free(picture_list *list);

#endif
