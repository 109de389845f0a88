add_executable(cleat-bench
  check.c clblast.c clblast_tuning.c main.c model.c peer.c race.c random.c report_file.c results.c
  suite.c suite_activation.c suite_conv.c suite_gemm.c suite_pool.c shapes.c trial.c window.c
  $<IF:$<BOOL:${WIN32}>,platform_windows.c,platform_posix.c>)
target_link_libraries(cleat-bench PRIVATE cleat_tool_common ${CMAKE_DL_LIBS})

if(EXISTS ${OPENCL_INCLUDE_DIR}/CL/cl_layer.h AND NOT WIN32)
  add_library(cleat_launch_counter MODULE launch_counter.c)
  target_include_directories(cleat_launch_counter SYSTEM PRIVATE ${OPENCL_INCLUDE_DIR})
endif()
