find_path(STB_INCLUDE_DIR stb_image.h PATH_SUFFIXES stb)
if(NOT STB_INCLUDE_DIR)
  message(FATAL_ERROR "The tools need stb's headers. Install libstb-dev (Debian, Ubuntu), stb-devel "
                      "(Fedora) or stb (Arch), set STB_INCLUDE_DIR, or leave the tools out with "
                      "-DCLEAT_BUILD_TOOLS=OFF (for pip: -C cmake.define.CLEAT_BUILD_TOOLS=OFF).")
endif()

# Windows has no package of cJSON, and a wheel must not need one.
add_library(cleat_json STATIC EXCLUDE_FROM_ALL json/parse.c json/print.c json/tree.c)
target_include_directories(cleat_json PUBLIC json)
include(CMakeDependentOption)
cmake_dependent_option(CLEAT_SYSTEM_CJSON "Link the tools with cJSON, and not their own stand-in" ON
                       "NOT WIN32;NOT SKBUILD" OFF)

# Its users include "common/tool.h".
add_library(cleat_tool_common STATIC context.c files.c options.c report.c statistics.c table.c
                                     text.c)
target_include_directories(cleat_tool_common PUBLIC ..)
target_link_libraries(cleat_tool_common PUBLIC cleat)
if(CLEAT_SYSTEM_CJSON)
  find_path(CJSON_INCLUDE_DIR cjson/cJSON.h)
  find_library(CJSON_LIBRARY cjson)
  if(NOT CJSON_INCLUDE_DIR OR NOT CJSON_LIBRARY)
    message(FATAL_ERROR "The tools need cJSON. Install libcjson-dev (Debian, Ubuntu), cjson-devel "
                        "(Fedora) or cjson (Arch), or do without it with -DCLEAT_SYSTEM_CJSON=OFF.")
  endif()
  target_include_directories(cleat_tool_common SYSTEM PUBLIC ${CJSON_INCLUDE_DIR})
  target_link_libraries(cleat_tool_common PUBLIC ${CJSON_LIBRARY})
else()
  target_link_libraries(cleat_tool_common PUBLIC cleat_json)
endif()
if(WIN32)
  target_sources(cleat_tool_common PRIVATE system_windows.c)
  target_link_libraries(cleat_tool_common PRIVATE shell32)
else()
  target_sources(cleat_tool_common PRIVATE system_posix.c)
endif()
