# What `cmake --install` and CPack deliver. No file names the prefix, so the tree can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(doc_dir ${CMAKE_INSTALL_DATAROOTDIR}/doc/cleat)

function(install_library target component)
  install(TARGETS ${target} EXPORT Cleat
          RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR} COMPONENT ${component}
          LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT ${component}
                  NAMELINK_COMPONENT development
          ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT development
          INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
endfunction()
install_library(cleat runtime)
install_library(cleat_delegate delegate)
install_library(cleat_static development)
install(DIRECTORY include/cleat TYPE INCLUDE COMPONENT development)
install(FILES LICENSE README.md DESTINATION ${doc_dir} COMPONENT documentation)
install(DIRECTORY docs examples DESTINATION ${doc_dir} COMPONENT documentation
        PATTERN CMakeLists.txt EXCLUDE)

if(CLEAT_BUILD_TOOLS)
  file(RELATIVE_PATH tools_to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(cleat_cli cleat-bench PROPERTIES INSTALL_RPATH $ORIGIN/${tools_to_libraries})
  install(TARGETS cleat_cli cleat-bench RUNTIME COMPONENT tools)
endif()

# ---- find_package(Cleat) ----

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Cleat)
install(EXPORT Cleat NAMESPACE Cleat:: FILE CleatConfig.cmake DESTINATION ${package_dir}
        COMPONENT development)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/package/CleatConfigVersion.cmake
                                 COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/package/CleatConfigVersion.cmake DESTINATION ${package_dir}
        COMPONENT development)

# ---- pkg-config ----

function(install_pc_file module description libraries private_libraries)
  file(RELATIVE_PATH pc_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
  file(RELATIVE_PATH prefix_to_libraries ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
  file(RELATIVE_PATH prefix_to_headers ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  string(REGEX REPLACE "/$" "" pc_to_prefix ${pc_to_prefix})
  configure_file(cmake/cleat.pc.in package/${module}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/package/${module}.pc
          DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT development)
endfunction()
if(NOT WIN32)
  set(system_libraries "-lm -ldl -pthread")
endif()
install_pc_file(cleat "${PROJECT_DESCRIPTION}" "-L\${libdir} -lcleat" "${system_libraries}")
install_pc_file(cleat-static "Cleat, linked statically" "\${libdir}/libcleat.a ${system_libraries}" "")
install_pc_file(cleat-delegate "Cleat's delegate for TensorFlow Lite" "-L\${libdir} -lcleat_delegate" "")

# ---- The .deb ----

if(CMAKE_SYSTEM_NAME STREQUAL Linux AND CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_NAME cleat)
  set(CPACK_PACKAGE_CONTACT "The Cleat authors")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
      OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
      "The library, its headers, the TensorFlow Lite delegate and the command-line tools.")
  # Boards often have a vendor's library instead, so nothing of OpenCL is required.
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ocl-icd-libopencl1 | libopencl1")
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "opencl-icd, libclblast1")
  set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/packaging/triggers)
  if(NOT CMAKE_CROSSCOMPILING)
    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  elseif(CLEAT_BUILD_TOOLS AND CLEAT_SYSTEM_CJSON)
    set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6, libcjson1")
  else()
    set(CPACK_DEBIAN_PACKAGE_DEPENDS libc6)
  endif()
  include(CPack)
endif()
