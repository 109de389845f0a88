#include "font.h"

#include <string.h>

enum { GLYPHS_IN_BAND = 16, PITCH = FONT_WIDTH + 1 };

// ASCII from the space on.
// clang-format off
static const char bands[][FONT_HEIGHT][GLYPHS_IN_BAND * PITCH] = {
{
  "        #    # #          #   ##  #  ##     #      #   #                                      #",
  "        #    # #   # #   #### ##  # #  #    #     #     #   # # #   #                         #",
  "        #    # #  ##### # #      #  # #     #    #       #   ###    #                        # ",
  "        #          # #   ###    #    #           #       #  ##### #####        ###          #  ",
  "        #         #####   # #  #    # # #        #       #   ###    #                      #   ",
  "                   # #  ####  #  ## #  #          #     #   # # #   #     #               #    ",
  "        #                 #   #  ##  ## #          #   #                  #           #   #    ",
  "                                                                         #                     ",
  "                                                                                               ",
},
{
  " ###    #    ###   ###     #  #####  ###  #####  ###   ###                                 ### ",
  "#   #  ##   #   # #   #   ##  #     #         # #   # #   #                ##       ##    #   #",
  "#   # # #       #     #  # #  ####  #        #  #   # #   #   #     #    ##   #####   ##      #",
  "#   #   #     ##    ##  #  #      # ####     #   ###   ####             #               #    # ",
  "#   #   #    #        # #####     # #   #   #   #   #     #              ##   #####   ##    #  ",
  "#   #   #   #     #   #    #  #   # #   #   #   #   #     #         #      ##       ##         ",
  " ###  ##### #####  ###     #   ###   ###    #    ###   ###    #     #                       #  ",
  "                                                                   #                           ",
  "                                                                                               ",
},
{
  " ###   ###  ####   ###  ####  ##### #####  ###  #   #  ###      # #   # #     #   # #   #  ### ",
  "#   # #   # #   # #   # #   # #     #     #   # #   #   #       # #  #  #     ## ## ##  # #   #",
  "# ### #   # #   # #     #   # #     #     #     #   #   #       # # #   #     # # # ##  # #   #",
  "# # # ##### ####  #     #   # ####  ####  #  ## #####   #       # ##    #     # # # # # # #   #",
  "# ##  #   # #   # #     #   # #     #     #   # #   #   #       # # #   #     #   # #  ## #   #",
  "#     #   # #   # #   # #   # #     #     #   # #   #   #   #   # #  #  #     #   # #  ## #   #",
  " #### #   # ####   ###  ####  ##### #      ###  #   #  ###   ###  #   # ##### #   # #   #  ### ",
  "                                                                                               ",
  "                                                                                               ",
},
{
  "####   ###  ####   ###  ##### #   # #   # #   # #   # #   # #####  ###  #      ###    #        ",
  "#   # #   # #   # #   #   #   #   # #   # #   # #   # #   #     #  #    #        #   # #       ",
  "#   # #   # #   # #       #   #   # #   # #   #  # #   # #     #   #     #       #  #   #      ",
  "####  #   # ####   ###    #   #   #  # #  # # #   #     #     #    #      #      #             ",
  "#     #   # #  #      #   #   #   #  # #  # # #  # #    #    #     #       #     #             ",
  "#     # # # #   # #   #   #   #   #   #   ## ## #   #   #   #      #        #    #             ",
  "#      ###  #   #  ###    #    ###    #   #   # #   #   #   #####  ###      #  ###             ",
  "         ##                                                                               #####",
  "                                                                                               ",
},
{
  " #          #               #         ###       #       #      #  #      ##                    ",
  "  #         #               #        #          #                 #       #                    ",
  "       ###  ####   ####  ####  ###  ####   #### ####   ##     ##  #   #   #   ####  ####   ### ",
  "          # #   # #     #   # #   #  #    #   # #   #   #      #  #  #    #   # # # #   # #   #",
  "       #### #   # #     #   # #####  #    #   # #   #   #      #  ###     #   # # # #   # #   #",
  "      #   # #   # #     #   # #      #    #   # #   #   #      #  #  #    #   # # # #   # #   #",
  "       #### ####   ####  ####  ####  #     #### #   #  ###     #  #   #    ## # # # #   #  ### ",
  "                                              #             #  #                               ",
  "                                           ###               ##                                ",
},
{
  "                         #                                           ##   #   ##               ",
  "                         #                                          #     #     #              ",
  "####   #### # ###  #### ####  #   # #   # #   # #   # #   # #####   #     #     #    #         ",
  "#   # #   # ##    #      #    #   # #   # # # #  # #  #   #    #  ##      #      ## # # #      ",
  "#   # #   # #      ###   #    #   #  # #  # # #   #   #   #   #     #     #     #      #       ",
  "#   # #   # #         #  #    #   #  # #  # # #  # #  #   #  #      #     #     #              ",
  "####   #### #     ####    ###  ####   #    # #  #   #  #### #####    ##   #   ##               ",
  "#         #                                               #               #                    ",
  "#         #                                            ###                                     ",
},
};
// clang-format on

bool font_has_ink(char character, int x, int y) {
    int glyph = character - ' ';
    return bands[glyph / GLYPHS_IN_BAND][y][glyph % GLYPHS_IN_BAND * PITCH + x] == '#';
}

bool font_spell(const char *text, tool_text *spelling) {
    // The letters from U+00C0 to U+017F without their marks.
    static const char plain[] = "AAAAAAACEEEEIIIIDNOOOOOxOUUUUYTsaaaaaaaceeeeiiiidnooooo/ouuuuyty"
                                "AaAaAaCcCcCcCcDdDdEeEeEeEeEeGgGgGgGgHhHhIiIiIiIiIiIiJjKkkLlLlLlL"
                                "lLlNnNnNnnNnOoOoOoOoRrRrRrSsSsSsSsTtTtTtUuUuUuUuUuUuWwYyYZzZzZzs";
    enum { FIRST_PLAIN = 0xC0 };
    size_t known = 0, unknown = 0;
    for (int length = 0; *text; text += length ? length : 1) {
        length = tool_utf8_length(text);
        int code = length == 1 ? *text : length == 2 ? (text[0] & 0x1F) << 6 | (text[1] & 0x3F) : 0;
        if (code >= FIRST_PLAIN && code < FIRST_PLAIN + (int)strlen(plain))
            code = (unsigned char)plain[code - FIRST_PLAIN];
        bool in_font = code >= ' ' && code <= '~';
        tool_append(spelling, "%c", in_font ? code : '?');
        known += in_font && code != ' ';
        unknown += !in_font;
    }
    return known > unknown;
}
