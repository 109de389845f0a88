add_library(fuzz_support STATIC support.c)
if(CLEAT_FUZZ)
  target_link_options(fuzz_support INTERFACE -fsanitize=fuzzer)
else()
  target_sources(fuzz_support PRIVATE replay.c)
endif()
add_custom_target(fuzzers)

function(add_fuzzer name library)
  add_executable(fuzz-${name} ${name}.c ${ARGN})
  target_link_libraries(fuzz-${name} PRIVATE fuzz_support ${library})
  add_dependencies(fuzzers fuzz-${name})
endfunction()

add_fuzzer(tflite cleat_objects planning.c $<$<BOOL:${CLEAT_FUZZ}>:words.c>)
add_fuzzer(cfg cleat_objects planning.c)
add_fuzzer(weights cleat_objects planning.c)
add_fuzzer(tuning cleat_objects planning.c)
add_fuzzer(cache cleat_objects planning.c)
add_fuzzer(checkpoint cleat_objects)

set(cli ${PROJECT_SOURCE_DIR}/cli)
add_fuzzer(npy cleat_tool_common ${cli}/npy.c)
add_fuzzer(exif cleat_tool_common ${cli}/exif.c ${cli}/jpeg.c)
add_fuzzer(labels cleat_tool_common ${cli}/labels.c ${cli}/label_sets.c ${cli}/text_file.c)
add_fuzzer(picture cleat_tool_common ${cli}/picture.c ${cli}/exif.c ${cli}/jpeg.c
           ${cli}/stb_image.c)
target_include_directories(fuzz-picture SYSTEM PRIVATE ${STB_INCLUDE_DIR})
if(CLEAT_SANITIZE)
  # stb's arithmetic overflows on damaged files, and it copies no bytes to NULL for an empty PNG
  # chunk. Its memory accesses are still checked.
  set(let_pass shift,signed-integer-overflow,pointer-overflow,nonnull-attribute)
  set_source_files_properties(${cli}/stb_image.c PROPERTIES COMPILE_OPTIONS -fno-sanitize=${let_pass})
endif()
