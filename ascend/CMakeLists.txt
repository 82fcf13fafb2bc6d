find_package(Threads REQUIRED)

# Reports name the kernels' lines as they are included, wherever this tree was built.
add_compile_options(-fmacro-prefix-map=${CMAKE_CURRENT_SOURCE_DIR}/kernels/=)

# The installed kernel_operator.h has a folder of its own, so that it never hides CANN's.
set(checker_includes ${CMAKE_INSTALL_INCLUDEDIR}/tilereduce-checker)

# CANN spreads its declarations over many headers. Each of these names includes the one that has them here.
set(alias_includes ${CMAKE_CURRENT_BINARY_DIR}/aliases)
function(add_aliases header)
  foreach(alias ${ARGN})
    file(CONFIGURE OUTPUT ${alias_includes}/${alias} CONTENT "#include <${header}>\n")
  endforeach()
endfunction()
add_aliases(
  kernel_operator.h kernel_common.h kernel_log.h kernel_operator_intf.h kernel_tensor.h kernel_tpipe.h kernel_type.h
  kernel_utils.h kernel_basic_intf.h basic_api/kernel_basic_intf.h basic_api/kernel_operator_intf.h
  basic_api/kernel_vec_intf.h lib/matmul_intf.h impl/dav_c220/kernel_operator_reg_others_impl.h)
foreach(call sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh erf log power floor ceil round trunc sign)
  add_aliases(kernel_operator.h adv_api/math/${call}.h)
endforeach()
add_aliases(kernel_operator.h adv_api/pad/broadcast.h adv_api/reduce/reduce.h adv_api/activation/softmax.h)
add_aliases(tikicpulib.h cpu_debug_launch.h)
add_aliases(acl/acl.h acl/acl_base.h acl/acl_rt.h)
add_aliases(graph/types.h graph/utils/type_utils.h)
add_aliases(register/op_def_registry.h register/op_def.h register/op_impl_registry.h)
add_aliases(exe_graph/runtime/tiling_context.h exe_graph/runtime/infer_shape_context.h)
add_aliases(tiling/platform/platform_ascendc.h platform/platform_ascendc.h platform/platform_infos_def.h)
add_aliases(ascendc/host_api/tiling/template_argument.h tiling/template_argument.h)

file(GLOB checker_sources CONFIGURE_DEPENDS checker/src/*.cpp)
add_library(tilereduce_checker STATIC ${checker_sources})
add_library(tilereduce::checker ALIAS tilereduce_checker)
set_target_properties(tilereduce_checker PROPERTIES EXPORT_NAME checker)
target_compile_features(tilereduce_checker PUBLIC cxx_std_17)
target_compile_options(tilereduce_checker PRIVATE -fno-trapping-math -fno-math-errno -fvisibility=hidden)
target_include_directories(
  tilereduce_checker
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/checker/include>
         $<BUILD_INTERFACE:${alias_includes}>
         $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/kernels> $<INSTALL_INTERFACE:${checker_includes}>
  PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(tilereduce_checker PUBLIC tilereduce_static PRIVATE Threads::Threads)

add_library(tilereduce_check_job OBJECT command/job.cpp command/reference.cpp)
target_include_directories(tilereduce_check_job INTERFACE command PRIVATE ${PROJECT_SOURCE_DIR}/src)
# This holds the kernels for every type. The time goes into the checker, so they need only compile quickly.
set_source_files_properties(command/job.cpp PROPERTIES COMPILE_OPTIONS -O1)
target_link_libraries(tilereduce_check_job PUBLIC tilereduce_checker)

add_executable(tilereduce-check command/main.cpp command/sweep.cpp command/cc.cpp command/cc_source.cpp)
target_link_libraries(tilereduce-check PRIVATE tilereduce_check_job tilereduce_cli ${CMAKE_DL_LIBS})

# Where `tilereduce-check cc` finds the headers and libraries: from its own folder once installed, and by a list here.
file(RELATIVE_PATH to_include ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(RELATIVE_PATH to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set(libraries ${to_lib}/$<TARGET_FILE_NAME:tilereduce_checker>:${to_lib}/$<TARGET_FILE_NAME:tilereduce_static>)
target_compile_definitions(
  tilereduce-check PRIVATE TILEREDUCE_INSTALLED_PATHS="${to_include}/tilereduce-checker:${to_include}:${libraries}")
# A program that links libraries built with sanitizers needs their run-time libraries too.
set(link_options "-pthread -lm")
if(TILEREDUCE_SANITIZE)
  string(APPEND link_options " -fsanitize=${TILEREDUCE_SANITIZE}")
endif()
target_compile_definitions(tilereduce-check PRIVATE TILEREDUCE_LINK_OPTIONS="${link_options}")
set(paths ${CMAKE_CURRENT_SOURCE_DIR}/checker/include ${alias_includes} ${CMAKE_CURRENT_SOURCE_DIR}/kernels
          ${PROJECT_SOURCE_DIR}/include $<TARGET_FILE:tilereduce_checker> $<TARGET_FILE:tilereduce_static>)
list(JOIN paths "\n" paths)
file(GENERATE OUTPUT $<TARGET_FILE_DIR:tilereduce-check>/tilereduce-check.paths CONTENT "${paths}\n")

install(TARGETS tilereduce_checker EXPORT tilereduceTargets)
install(TARGETS tilereduce-check)
install(DIRECTORY checker/include/ ${alias_includes}/ DESTINATION ${checker_includes})
install(DIRECTORY kernels/ TYPE INCLUDE)
install(DIRECTORY examples/ DESTINATION ${CMAKE_INSTALL_DATADIR}/tilereduce/ascend)
