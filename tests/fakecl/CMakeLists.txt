find_package(Threads REQUIRED)

add_library(fakecl MODULE built_ins.c clblast.c commands.c contexts.c forward.c ledger.c machine.c programs.c record.c)
set_target_properties(fakecl PROPERTIES C_VISIBILITY_PRESET hidden)
target_link_libraries(fakecl PRIVATE opencl_headers PkgConfig::TESTS_CJSON Threads::Threads
                                     ${CMAKE_DL_LIBS})
