# cleat_windows_exports(TARGET HEADERS header... [ALSO function...])
#
# Makes a DLL export the functions that the headers declare with CLEAT_API, and no others. The
# library and the delegate link the same objects, so __declspec(dllexport) could not tell them apart.
function(cleat_windows_exports target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "HEADERS;ALSO")
  set(names ${given_ALSO})
  foreach(header ${given_HEADERS})
    file(READ ${header} text)
    string(REGEX MATCHALL "\nCLEAT_API [^(]*" declarations "${text}")
    list(TRANSFORM declarations REPLACE "^.*[ *\n]" "")
    list(APPEND names ${declarations})
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${given_HEADERS})
  list(JOIN names "\n" lines)
  file(GENERATE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/${target}.def CONTENT "EXPORTS\n${lines}\n")
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${target}.def)
endfunction()
