# Defines tilereduce::tilereduce (shared) and tilereduce::static.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/tilereduceTargets.cmake)
