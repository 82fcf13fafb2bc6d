find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy ${SKBUILD_SABI_COMPONENT})

# One module serves every Python from 3.11 on, but a free-threaded one has no stable ABI.
if(Python_SOABI MATCHES "[0-9]t")
  set(abi_tag .${Python_SOABI})
  set(abi_definition $<$<BOOL:${WIN32}>:Py_GIL_DISABLED=1>)
elseif(SKBUILD_SABI_COMPONENT)
  set(abi_option USE_SABI 3.11)
else()
  set(abi_definition Py_LIMITED_API=0x030B0000)
endif()
if(WIN32)
  set(suffix ${abi_tag}.pyd)
elseif(abi_tag)
  set(suffix ${abi_tag}.so)
else()
  set(suffix .abi3.so)
endif()

# The build tree holds a working package: PYTHONPATH=build/python imports it.
set(package_dir ${CMAKE_CURRENT_BINARY_DIR}/tilereduce)
file(MAKE_DIRECTORY ${package_dir})
file(GLOB package_files CONFIGURE_DEPENDS tilereduce/*.py tilereduce/*.pyi tilereduce/py.typed)
foreach(file ${package_files})
  get_filename_component(name ${file} NAME)
  file(CREATE_LINK ${file} ${package_dir}/${name} SYMBOLIC COPY_ON_ERROR)
endforeach()

add_custom_target(tilereduce_python)

# tilereduce_extension(name source...) makes the module tilereduce.<name>.
function(tilereduce_extension name)
  set(target tilereduce_python${name})
  Python_add_library(${target} MODULE ${abi_option} ${ARGN})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SUFFIX ${suffix} LIBRARY_OUTPUT_DIRECTORY ${package_dir})
  target_compile_definitions(${target} PRIVATE ${abi_definition} NPY_TARGET_VERSION=NPY_2_0_API_VERSION
                                               NPY_NO_DEPRECATED_API=NPY_2_0_API_VERSION)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${target} PRIVATE tilereduce_static Python::NumPy)
  # Another copy of the library in the process must not capture the module's calls.
  target_link_options(${target} PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)
  add_dependencies(tilereduce_python ${target})
  install(TARGETS ${target} DESTINATION tilereduce COMPONENT python EXCLUDE_FROM_ALL)
endfunction()

file(GLOB core_sources CONFIGURE_DEPENDS src/*.c)
tilereduce_extension(_core ${core_sources})
# The stubs are read from the extension, so the build's Python must be able to load it.
if(NOT CMAKE_CROSSCOMPILING AND NOT TILEREDUCE_SANITIZE)
  add_custom_command(TARGET tilereduce_python_core POST_BUILD
                     COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/write_stubs.py ${package_dir})
  install(FILES ${package_dir}/_operators.pyi DESTINATION tilereduce COMPONENT python EXCLUDE_FROM_ALL)
endif()
tilereduce_extension(_ascend ascend/module.c)

if(SKBUILD AND TARGET tilereduce_command)
  add_dependencies(tilereduce_python tilereduce_command)
  install(PROGRAMS $<TARGET_FILE:tilereduce_command> DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
endif()
