# Compiled here so that warnings and clang-tidy cover them. test_install.py builds them against an installed copy.
enable_language(CXX)
add_library(install_consumers OBJECT ${PROJECT_SOURCE_DIR}/examples/c/reduce.c ${PROJECT_SOURCE_DIR}/examples/c/stream.c
                                     from_cpp.cpp)
target_link_libraries(install_consumers PRIVATE tilereduce_static)
