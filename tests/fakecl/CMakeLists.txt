find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(fakecl MODULE ${sources})
set_target_properties(fakecl PROPERTIES C_VISIBILITY_PRESET hidden)
target_link_libraries(fakecl PRIVATE opencl_headers PkgConfig::TESTS_CJSON Threads::Threads
                                     ${CMAKE_DL_LIBS})
