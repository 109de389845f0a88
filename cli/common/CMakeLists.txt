find_path(CJSON_INCLUDE_DIR cjson/cJSON.h)
find_library(CJSON_LIBRARY cjson)
find_path(STB_INCLUDE_DIR stb_image.h PATH_SUFFIXES stb)
if(NOT CJSON_INCLUDE_DIR OR NOT CJSON_LIBRARY OR NOT STB_INCLUDE_DIR)
  message(FATAL_ERROR "The tools need cJSON and stb. Install libcjson-dev and libstb-dev (Debian, "
                      "Ubuntu), cjson-devel and stb-devel (Fedora) or cjson and stb (Arch), "
                      "or build the library alone with -DCLEAT_BUILD_TOOLS=OFF.")
endif()

# Its users include "common/tool.h".
add_library(cleat_tool_common STATIC context.c files.c options.c report.c statistics.c table.c
                                     text.c)
target_include_directories(cleat_tool_common PUBLIC ..)
target_include_directories(cleat_tool_common SYSTEM PUBLIC ${CJSON_INCLUDE_DIR})
target_link_libraries(cleat_tool_common PUBLIC cleat ${CJSON_LIBRARY})
if(WIN32)
  target_sources(cleat_tool_common PRIVATE system_windows.c)
  target_link_libraries(cleat_tool_common PRIVATE shell32)
else()
  target_sources(cleat_tool_common PRIVATE system_posix.c)
endif()
