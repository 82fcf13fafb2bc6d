# Checks two kernels with an installed tilereduce. From any folder:
#
#     ctest --build-and-test <this folder> build-own --build-generator "Unix Makefiles" \
#           --build-options -DCMAKE_PREFIX_PATH=<prefix> --test-command check_kernels
cmake_minimum_required(VERSION 3.18)
project(own_kernels C CXX)
find_package(tilereduce REQUIRED)

add_executable(check_kernels check_kernels.cpp)
target_link_libraries(check_kernels PRIVATE tilereduce::checker)
