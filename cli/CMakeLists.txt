# The file and option code that every command shares.
file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(tilereduce_cli STATIC ${support_sources} ${PROJECT_SOURCE_DIR}/src/system/${TILEREDUCE_SYSTEM}/command.c)
target_include_directories(tilereduce_cli PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(tilereduce_cli PUBLIC tilereduce_static)

file(GLOB command_sources CONFIGURE_DEPENDS *.c)
add_executable(tilereduce_command ${command_sources})
set_target_properties(tilereduce_command PROPERTIES OUTPUT_NAME tilereduce)
target_link_libraries(tilereduce_command PRIVATE tilereduce_cli m)
