add_subdirectory(common)

add_executable(
  cleat_cli
  main.c
  devices.c
  doctor.c
  info.c
  run.c
  tune.c
  exif.c
  input_set.c
  inputs.c
  jpeg.c
  labels.c
  model_report.c
  npy.c
  outputs.c
  picture.c
  profile.c
  resample.c
  self_test.c
  stb_image.c
  text_file.c)
target_include_directories(cleat_cli SYSTEM PRIVATE ${STB_INCLUDE_DIR})
target_link_libraries(cleat_cli PRIVATE cleat_tool_common)
set_target_properties(cleat_cli PROPERTIES OUTPUT_NAME cleat)
