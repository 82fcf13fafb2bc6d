# The custom operator TileReduceSum, as a package that CANN installs. Needs CANN 9.0, or 9.1 for the 950, and an
# installed tilereduce. This has never been built with CANN.
#
#     source /usr/local/Ascend/cann/set_env.sh
#     cmake -B build -DCMAKE_PREFIX_PATH=<tilereduce's prefix> -DASCEND_COMPUTE_UNIT="ascend910b;ascend910_93"
#     cmake --build build --target binary package
#     build/custom_opp_*.run
cmake_minimum_required(VERSION 3.18)
project(tile_reduce_sum LANGUAGES C CXX)
set(CMAKE_CXX_STANDARD 17)
set(ASCEND_COMPUTE_UNIT ascend910b ascend910_93 ascend950 CACHE STRING "The chips to build kernels for")
find_package(ASC REQUIRED)
find_package(tilereduce REQUIRED)
find_path(TILEREDUCE_INCLUDES tilereduce/kernels/reduce.h REQUIRED)

set(package tilereduce)
set(host ${PROJECT_SOURCE_DIR}/op_host/tile_reduce_sum.cpp)
npu_op_package(${package} TYPE RUN CONFIG INSTALL_PATH ${PROJECT_BINARY_DIR})

# CANN builds the host file outside CMake's targets while it configures, so it is given the paths themselves.
get_target_property(planner tilereduce::static LOCATION)
npu_op_code_gen(SRC ${host} PACKAGE ${package} OUT_DIR ${ASCEND_AUTOGEN_PATH}
                COMPILE_OPTIONS -std=c++17 -I${TILEREDUCE_INCLUDES} LINK_OPTIONS ${planner} -lm -lpthread)
file(GLOB generated_calls ${ASCEND_AUTOGEN_PATH}/aclnn_*.cpp)
file(GLOB generated_prototype ${ASCEND_AUTOGEN_PATH}/op_proto.cc)

# These are object libraries, which CANN puts into shared libraries of its own, so every later target gets the planner.
link_libraries(tilereduce::static)
npu_op_library(cust_optiling TILING ${host})
npu_op_library(cust_op_proto GRAPH ${host} ${generated_prototype})
npu_op_library(cust_opapi ACLNN ${generated_calls})

npu_op_kernel_options(kernels ALL OPTIONS -I${TILEREDUCE_INCLUDES})
npu_op_kernel_sources(kernels OP_TYPE TileReduceSum KERNEL_FILE tile_reduce_sum.cpp)
npu_op_kernel_library(kernels SRC_BASE ${PROJECT_SOURCE_DIR}/op_kernel TILING_LIBRARY cust_optiling)

npu_op_package_add(${package} LIBRARY cust_optiling cust_op_proto cust_opapi kernels)
