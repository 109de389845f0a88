# What the wheel carries in cleat/native. A wheel holds no links, so the library has one plain name.
set(carried cleat cleat_delegate)
set_property(TARGET ${carried} PROPERTY VERSION)
set_property(TARGET ${carried} PROPERTY SOVERSION)

if(TARGET cleat_cli)
  list(APPEND carried cleat_cli)
  if(APPLE)
    set_property(TARGET cleat_cli PROPERTY INSTALL_RPATH @loader_path)
  else()
    set_property(TARGET cleat_cli PROPERTY INSTALL_RPATH $ORIGIN)
  endif()
endif()

add_custom_target(cleat_python)
add_dependencies(cleat_python ${carried})
install(
  TARGETS ${carried}
  RUNTIME DESTINATION cleat/native COMPONENT python
  LIBRARY DESTINATION cleat/native COMPONENT python)
