find_package(PkgConfig REQUIRED)
pkg_check_modules(TESTS_CJSON REQUIRED IMPORTED_TARGET libcjson)

file(GLOB sources CONFIGURE_DEPENDS reference/*.c support/*.c ops/*.c graph/*.c device/*.c
     train/*.c)
add_executable(cleat-tests ${sources})
target_include_directories(cleat-tests PRIVATE .)
target_compile_definitions(cleat-tests PRIVATE CLEAT_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                               CLEAT_BINARY_DIR="${PROJECT_BINARY_DIR}"
                                               $<$<BOOL:${CLEAT_SANITIZE}>:CLEAT_SANITIZE>)
target_link_libraries(cleat-tests PRIVATE cleat_objects PkgConfig::TESTS_CJSON)
# See support/allocations.h.
target_link_options(cleat-tests PRIVATE LINKER:--wrap=calloc,--wrap=free)
add_dependencies(cleat-tests cleat_delegate)

# What stands in for Criterion under an emulator. It is compiled in any case, for the linter.
add_library(emulator_runner OBJECT arm/runner.c)
target_include_directories(emulator_runner PRIVATE . INTERFACE arm)
if(CMAKE_CROSSCOMPILING)
  target_link_libraries(cleat-tests PRIVATE emulator_runner)
else()
  pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)
  target_link_libraries(cleat-tests PRIVATE PkgConfig::CRITERION)
endif()

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/fakecl/CMakeLists.txt)
  add_subdirectory(fakecl)
  add_dependencies(cleat-tests fakecl)
endif()
