find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)

# The build tree holds a working package: PYTHONPATH=build/python imports it.
set(package_dir ${CMAKE_CURRENT_BINARY_DIR}/tilereduce)
file(MAKE_DIRECTORY ${package_dir})
file(GLOB package_files CONFIGURE_DEPENDS tilereduce/*.py tilereduce/*.pyi tilereduce/py.typed)
foreach(file ${package_files})
  get_filename_component(name ${file} NAME)
  file(CREATE_LINK ${file} ${package_dir}/${name} SYMBOLIC)
endforeach()

add_custom_target(tilereduce_python)

# tilereduce_extension(name source...) makes the stable-ABI module tilereduce.<name>.
function(tilereduce_extension name)
  set(target tilereduce_python${name})
  Python_add_library(${target} MODULE ${ARGN})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY ${package_dir})
  target_compile_definitions(${target} PRIVATE Py_LIMITED_API=0x030B0000 NPY_TARGET_VERSION=NPY_2_0_API_VERSION
                                               NPY_NO_DEPRECATED_API=NPY_2_0_API_VERSION)
  target_link_libraries(${target} PRIVATE tilereduce_static Python::NumPy)
  # Another copy of the library in the process must not capture the module's calls.
  target_link_options(${target} PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)
  add_dependencies(tilereduce_python ${target})
  install(TARGETS ${target} DESTINATION tilereduce COMPONENT python EXCLUDE_FROM_ALL)
endfunction()

file(GLOB core_sources CONFIGURE_DEPENDS src/*.c)
tilereduce_extension(_core ${core_sources})
# Many packages have a file named _core.abi3.so. threadpoolctl tells ours from theirs by this symbol.
target_link_options(tilereduce_python_core PRIVATE LINKER:--defsym=tilereduce_core_module=PyInit__core)
# The stubs are read from the extension, so the build's Python must be able to load it.
if(NOT CMAKE_CROSSCOMPILING AND NOT TILEREDUCE_SANITIZE)
  add_custom_command(TARGET tilereduce_python_core POST_BUILD
                     COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/write_stubs.py ${package_dir})
  install(FILES ${package_dir}/_operators.pyi DESTINATION tilereduce COMPONENT python EXCLUDE_FROM_ALL)
endif()
tilereduce_extension(_ascend ascend/module.c)

if(SKBUILD)
  add_dependencies(tilereduce_python tilereduce_command)
  install(PROGRAMS $<TARGET_FILE:tilereduce_command> DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
endif()
