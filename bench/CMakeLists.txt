add_executable(cleat-bench
  check.c clblast.c main.c model.c peer.c race.c random.c results.c suite.c suite_activation.c
  suite_conv.c suite_gemm.c suite_pool.c shapes.c trial.c window.c
  $<IF:$<BOOL:${WIN32}>,platform_windows.c,platform_posix.c>)
target_link_libraries(cleat-bench PRIVATE cleat_tool_common ${CMAKE_DL_LIBS})
