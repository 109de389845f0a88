find_package(Threads REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/runtime/delegate/[^/]*$")
if(WIN32)
  list(FILTER sources EXCLUDE REGEX "_posix\\.c$")
else()
  list(FILTER sources EXCLUDE REGEX "_windows\\.c$")
endif()

set(embed ${PROJECT_SOURCE_DIR}/cmake/embed_kernels.cmake)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/kernel_sources.c
             ${CMAKE_CURRENT_BINARY_DIR}/kernel_sources.h)
file(GLOB kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/*)
add_custom_command(
  OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -D KERNEL_DIR=${PROJECT_SOURCE_DIR}/kernels
          -D OUTPUT_DIR=${CMAKE_CURRENT_BINARY_DIR} -P ${embed}
  DEPENDS ${embed} ${kernels}
  COMMENT "Embedding the kernels"
  VERBATIM)

# The tests link these objects, to reach what the shared library hides.
add_library(cleat_objects OBJECT ${sources} ${embedded})
set_target_properties(cleat_objects PROPERTIES POSITION_INDEPENDENT_CODE ON
                                               C_VISIBILITY_PRESET hidden)
target_include_directories(cleat_objects PUBLIC ${PROJECT_SOURCE_DIR}/include .
                                                ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(cleat_objects PRIVATE CLEAT_VERSION_TEXT="${PROJECT_VERSION}")
target_link_libraries(cleat_objects PUBLIC opencl_headers Threads::Threads ${CMAKE_DL_LIBS})

add_library(cleat SHARED)
target_link_libraries(cleat PRIVATE cleat_objects)
target_include_directories(cleat PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
set_target_properties(cleat PROPERTIES VERSION ${PROJECT_VERSION}
                                       SOVERSION ${PROJECT_VERSION_MAJOR} PREFIX lib)

if(CMAKE_EXECUTABLE_FORMAT STREQUAL ELF AND CMAKE_OBJCOPY)
  # Joined into one object, the files no longer need global names to reach each other.
  set(static_objects ${CMAKE_CURRENT_BINARY_DIR}/cleat.o)
  add_custom_command(
    OUTPUT ${static_objects}
    COMMAND ${CMAKE_LINKER} -r -o ${static_objects} $<TARGET_OBJECTS:cleat_objects>
    COMMAND ${CMAKE_OBJCOPY} --wildcard --localize-symbol=ct_* ${static_objects}
    DEPENDS cleat_objects $<TARGET_OBJECTS:cleat_objects>
    COMMAND_EXPAND_LISTS VERBATIM)
else()
  set(static_objects $<TARGET_OBJECTS:cleat_objects>)
endif()
add_library(cleat_static STATIC ${static_objects})
target_include_directories(cleat_static PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(cleat_static INTERFACE ${CMAKE_THREAD_LIBS_INIT} ${CMAKE_DL_LIBS})
set_target_properties(cleat_static PROPERTIES LINKER_LANGUAGE C
                                              ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT MSVC) # There, it would take the name of the DLL's import library.
  set_target_properties(cleat_static PROPERTIES OUTPUT_NAME cleat)
endif()

if(WIN32)
  include(${PROJECT_SOURCE_DIR}/cmake/windows_exports.cmake)
  file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/cleat/*.h)
  list(FILTER headers EXCLUDE REGEX "/delegate\\.h$")
  cleat_windows_exports(cleat HEADERS ${headers})
endif()

add_subdirectory(delegate)

foreach(library cleat cleat_static cleat_delegate)
  add_library(Cleat::${library} ALIAS ${library})
endforeach()
