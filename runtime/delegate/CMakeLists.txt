# It holds its own copy of the library, so that one file can be copied to a board.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(cleat_delegate SHARED ${sources})
target_link_libraries(cleat_delegate PRIVATE cleat_objects)
target_include_directories(cleat_delegate PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
set_target_properties(cleat_delegate PROPERTIES C_VISIBILITY_PRESET hidden PREFIX lib)

if(WIN32)
  cleat_windows_exports(cleat_delegate HEADERS ${PROJECT_SOURCE_DIR}/include/cleat/delegate.h
                        ALSO tflite_plugin_create_delegate tflite_plugin_destroy_delegate)
elseif(NOT APPLE)
  # That copy must not mix with a libcleat in the same process. And interpreters call into the
  # delegate until they are destroyed, even if their application has closed it by then.
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  target_link_options(cleat_delegate PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
  set_target_properties(cleat_delegate PROPERTIES LINK_DEPENDS ${exports})
endif()
