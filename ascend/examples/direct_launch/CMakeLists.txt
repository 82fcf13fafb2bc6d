# Needs CANN and an installed tilereduce. This has never been built with CANN.
#
#     cmake -B build -DCMAKE_PREFIX_PATH=<tilereduce's prefix> -DCMAKE_ASC_ARCHITECTURES=dav-3510
cmake_minimum_required(VERSION 3.18)
set(CMAKE_ASC_ARCHITECTURES dav-2201 CACHE STRING "dav-2201 for A2 and A3, or dav-3510 for 950")
find_package(ASC REQUIRED)
project(row_sums LANGUAGES ASC C CXX)
find_package(tilereduce REQUIRED)

add_executable(row_sums row_sums.asc)
target_compile_options(row_sums PRIVATE $<$<COMPILE_LANGUAGE:ASC>:--npu-arch=${CMAKE_ASC_ARCHITECTURES}>)
target_link_libraries(row_sums PRIVATE tilereduce::static tiling_api platform m dl)
if(CMAKE_ASC_ARCHITECTURES STREQUAL dav-3510)
  target_compile_definitions(row_sums PRIVATE CHIP=TR_ASCEND_950)
else()
  target_compile_definitions(row_sums PRIVATE CHIP=TR_ASCEND_A2)
endif()
