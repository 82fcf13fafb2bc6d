# Adds the CUDA back end to the two libraries, or else entry points that say it is absent.
#
# nvcc runs as a custom command. As a CMake language it would be given the project's C warning flags, and would make
# the libraries link as C++.

set(TILEREDUCE_CUDA_PLANNER copy.c plan.c recipe.c steps.c tile.c)
list(TRANSFORM TILEREDUCE_CUDA_PLANNER PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
set(TILEREDUCE_CUDA_PLANNER ${TILEREDUCE_CUDA_PLANNER} PARENT_SCOPE)
if(NOT TILEREDUCE_CUDA)
  target_sources(tilereduce_objects PRIVATE api/cuda_absent.c)
  return()
endif()

set(TILEREDUCE_CUDA_ARCHITECTURES 80 90 CACHE STRING "Compute capabilities to compile for; the last also serves later ones")
find_program(TILEREDUCE_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin REQUIRED)
get_filename_component(toolkit ${TILEREDUCE_NVCC} REALPATH)
get_filename_component(toolkit ${toolkit}/../.. ABSOLUTE)
find_path(TILEREDUCE_CUDA_INCLUDE cuda_runtime_api.h HINTS ${toolkit}/include PATHS /usr/local/cuda/include REQUIRED)
find_library(TILEREDUCE_CUDART cudart_static HINTS ${toolkit}/lib64 ${toolkit}/lib PATHS /usr/local/cuda/lib64 REQUIRED)

# Compiles `source` to `object`, with any further flags.
function(tilereduce_nvcc source object)
  foreach(architecture IN LISTS TILEREDUCE_CUDA_ARCHITECTURES)
    list(APPEND targets -gencode=arch=compute_${architecture},code=sm_${architecture})
  endforeach()
  list(GET TILEREDUCE_CUDA_ARCHITECTURES -1 newest)
  file(GLOB headers ${PROJECT_SOURCE_DIR}/src/cuda/*.h ${PROJECT_SOURCE_DIR}/src/cuda/kernels/*h
                    ${PROJECT_SOURCE_DIR}/include/tilereduce/tilereduce.h)
  add_custom_command(
    OUTPUT ${object}
    COMMAND ${TILEREDUCE_NVCC} -c ${source} -o ${object} -std=c++17 -O2 --threads 0 ${targets}
            -gencode=arch=compute_${newest},code=compute_${newest} -I${PROJECT_SOURCE_DIR}/include
            -I${PROJECT_SOURCE_DIR}/src -Xcompiler=-fPIC,-fvisibility=hidden ${ARGN}
    DEPENDS ${source} ${headers}
    VERBATIM)
endfunction()

# A fused multiply-add would change the bits of a result. The host half of the kernels needs no C++ library.
set(flags -fmad=false -Xcompiler=-fno-exceptions,-fno-threadsafe-statics -Xptxas=-warn-spills,-warn-lmem-usage)
if(TILEREDUCE_WERROR)
  list(APPEND flags -Werror=all-warnings)
endif()
file(GLOB kernel_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/kernels/*.cu)
foreach(source IN LISTS kernel_sources)
  get_filename_component(name ${source} NAME_WE)
  tilereduce_nvcc(${source} ${CMAKE_CURRENT_BINARY_DIR}/cuda_${name}.o ${flags})
  list(APPEND kernel_objects ${CMAKE_CURRENT_BINARY_DIR}/cuda_${name}.o)
endforeach()
add_custom_target(tilereduce_cuda_kernels DEPENDS ${kernel_objects})

target_sources(tilereduce_objects PRIVATE api/cuda.c cuda/context.c cuda/runtime.c ${TILEREDUCE_CUDA_PLANNER})
target_include_directories(tilereduce_objects SYSTEM PRIVATE ${TILEREDUCE_CUDA_INCLUDE})

# The static runtime looks for the driver at its first call, so the library loads where there is none.
foreach(library tilereduce_shared tilereduce_static)
  add_dependencies(${library} tilereduce_cuda_kernels)
  target_sources(${library} PRIVATE ${kernel_objects})
  target_link_libraries(${library} PRIVATE ${TILEREDUCE_CUDART} ${CMAKE_DL_LIBS} rt)
endforeach()
target_link_options(tilereduce_shared PRIVATE LINKER:--exclude-libs,ALL)
set(TILEREDUCE_CUDA_LIBS " ${TILEREDUCE_CUDART} -ldl -lrt" PARENT_SCOPE)
