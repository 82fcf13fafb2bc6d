include(CMakePackageConfigHelpers)

# Before 1.0, any minor version may change the binary interface.
set_target_properties(tilereduce_shared PROPERTIES EXPORT_NAME tilereduce VERSION ${PROJECT_VERSION}
                                                   SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
set_target_properties(tilereduce_static PROPERTIES EXPORT_NAME static)
add_library(tilereduce::tilereduce ALIAS tilereduce_shared)
add_library(tilereduce::static ALIAS tilereduce_static)

install(TARGETS tilereduce_shared tilereduce_static EXPORT tilereduceTargets)
if(TARGET tilereduce_command)
  install(TARGETS tilereduce_command)
endif()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/tilereduce TYPE INCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/tilereduce)
install(EXPORT tilereduceTargets NAMESPACE tilereduce:: DESTINATION ${package_dir})
write_basic_package_version_file(tilereduceConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/tilereduceConfig.cmake ${PROJECT_BINARY_DIR}/tilereduceConfigVersion.cmake
        DESTINATION ${package_dir})

# Paths start from the file's own folder, so that `cmake --install --prefix` and moving the tree both work.
file(RELATIVE_PATH include_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
set(static_options_linux " -pthread -lm -ldl -Wl,-z,nodelete")
set(static_options_plain " -pthread -lm")
set(static_options "${static_options_${TILEREDUCE_SYSTEM}}")
configure_file(${CMAKE_CURRENT_LIST_DIR}/tilereduce.pc.in tilereduce.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tilereduce.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
