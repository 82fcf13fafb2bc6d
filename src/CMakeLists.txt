set(system_folders ${TILEREDUCE_SYSTEM})
if(NOT WIN32)
  find_package(Threads REQUIRED)
  list(APPEND system_folders posix)
  set(system_libraries Threads::Threads m ${CMAKE_DL_LIBS})
endif()
list(TRANSFORM system_folders REPLACE ".+" "system/\\0/*.c")
set_source_files_properties(system/plain/machine.c PROPERTIES COMPILE_DEFINITIONS _GNU_SOURCE) # for glibc's dladdr

# Assertions guard the library's own invariants. They are active exactly when the tests are built.
add_compile_options($<IF:$<BOOL:${TILEREDUCE_TESTS}>,-UNDEBUG,-DNDEBUG>)

set(isas portable)
if(TILEREDUCE_SIMD AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  list(APPEND isas avx2)
  if(TILEREDUCE_AVX512)
    list(APPEND isas avx512)
  endif()
elseif(TILEREDUCE_SIMD AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  list(APPEND isas neon)
endif()
list(TRANSFORM isas PREPEND TR_BUILT_ OUTPUT_VARIABLE built_isas)
set_source_files_properties(cpu/plan/isa.c PROPERTIES COMPILE_DEFINITIONS "${built_isas}")
set(flags_avx2 -mavx2 -mf16c -mbmi -mbmi2)
set(flags_avx512 ${flags_avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl -mprefer-vector-width=512)

# The kernels are written once and compiled for each instruction set. They rely on inlining, so even a debug build
# optimises them. Only the element-wise maps are left to the compiler's vectoriser.
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS cpu/kernels/*.c)
file(GLOB_RECURSE loops CONFIGURE_DEPENDS cpu/kernels/*_kernels.c)
file(GLOB_RECURSE maps CONFIGURE_DEPENDS cpu/kernels/*_maps.c)
set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS "-O2;-fno-tree-vectorize")
set_source_files_properties(${maps} PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math;-fno-math-errno")
if(TILEREDUCE_SANITIZE MATCHES "address|undefined")
  # Checks on locals and on pointer arithmetic keep the loops' states out of registers, and multiply the build time.
  # Every load and store through a pointer is still checked. With gcc that is by calls and at -O1, which saves a third.
  set(with_gcc -O1 --param=asan-instrumentation-with-call-threshold=0 --param=asan-stack=0
               -fno-sanitize-address-use-after-scope)
  set_property(SOURCE ${loops} APPEND PROPERTY COMPILE_OPTIONS
               -fno-sanitize=pointer-overflow,null,alignment,object-size,nonnull-attribute
               "$<$<C_COMPILER_ID:GNU>:${with_gcc}>")
endif()
foreach(isa IN LISTS isas)
  add_library(tilereduce_${isa} OBJECT ${kernels})
  target_compile_definitions(tilereduce_${isa} PRIVATE TR_ISA=${isa} TR_ISA_${isa})
  target_compile_options(tilereduce_${isa} PRIVATE ${flags_${isa}})
  target_include_directories(tilereduce_${isa} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  list(APPEND objects $<TARGET_OBJECTS:tilereduce_${isa}>)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS api/*.c ascend/*.c core/*.c cpu/*/*.c insight/*.c runtime/*.c ${system_folders})
list(FILTER sources EXCLUDE REGEX "/api/cuda[^/]*$|/cpu/kernels/[^/]*$|/system/[a-z]+/command.c$")
add_library(tilereduce_objects OBJECT ${sources})
target_include_directories(tilereduce_objects PUBLIC ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
list(APPEND objects $<TARGET_OBJECTS:tilereduce_objects>)

add_library(tilereduce_shared SHARED ${objects})
add_library(tilereduce_static STATIC ${objects})
foreach(library tilereduce_shared tilereduce_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME tilereduce)
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${library} PRIVATE ${system_libraries})
endforeach()

include(cuda/Cuda.cmake)

# The workers run this code for as long as the process lives, so dlclose must leave it mapped, in a plug-in
# that contains the static library too. Other systems see to that in tr_stay_loaded.
if(TILEREDUCE_SYSTEM STREQUAL "linux")
  target_link_options(tilereduce_shared PRIVATE LINKER:-z,nodelete)
  target_link_options(tilereduce_static INTERFACE LINKER:-z,nodelete)
endif()
