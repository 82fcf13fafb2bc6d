find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS api/*.c ascend/*.c core/*.c)
add_library(tilereduce_objects OBJECT ${sources})
target_include_directories(tilereduce_objects PUBLIC ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})

add_library(tilereduce_shared SHARED $<TARGET_OBJECTS:tilereduce_objects>)
add_library(tilereduce_static STATIC $<TARGET_OBJECTS:tilereduce_objects>)
foreach(library tilereduce_shared tilereduce_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME tilereduce)
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${library} PRIVATE Threads::Threads m)
endforeach()
