foreach(example convolve graph model train)
  add_executable(example-${example} ${example}.c)
  target_link_libraries(example-${example} PRIVATE cleat)
endforeach()
