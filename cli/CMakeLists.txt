add_subdirectory(common)

add_executable(
  cleat_cli
  main.c
  devices.c
  doctor.c
  info.c
  run.c
  tune.c
  bug_report.c
  canvas.c
  destination.c
  draw.c
  exif.c
  font.c
  frame_plan.c
  input_set.c
  inputs.c
  jpeg.c
  label_sets.c
  labels.c
  model_report.c
  npy.c
  outputs.c
  paths.c
  picture.c
  picture_list.c
  profile.c
  resample.c
  results.c
  run_files.c
  run_folder.c
  run_frames.c
  segments.c
  self_test.c
  session.c
  stb_image.c
  stb_image_write.c
  text_file.c
  variant_test.c)
target_include_directories(cleat_cli SYSTEM PRIVATE ${STB_INCLUDE_DIR})
target_link_libraries(cleat_cli PRIVATE cleat_tool_common)
set_target_properties(cleat_cli PROPERTIES OUTPUT_NAME cleat)
if(CLEAT_SANITIZE)
  # stb's JPEG writer shifts bits out of a signed buffer, which GCC and Clang let wrap.
  set_source_files_properties(stb_image_write.c PROPERTIES COMPILE_OPTIONS -fno-sanitize=shift-base)
endif()
