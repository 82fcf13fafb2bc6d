# Builds with the clang of `pip install ziglang`, which brings its own C libraries. TILEREDUCE_TARGET is x86_64-windows-gnu
# (the default), aarch64-macos or x86_64-linux-musl. Python_EXECUTABLE is the Python that has the package.
set(TILEREDUCE_TARGET x86_64-windows-gnu CACHE STRING "The system to build for")
find_program(Python_EXECUTABLE NAMES python python3 REQUIRED)
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES TILEREDUCE_TARGET Python_EXECUTABLE)
execute_process(COMMAND ${Python_EXECUTABLE} -c "import ziglang; print(ziglang.__path__[0], end='')" OUTPUT_VARIABLE folder
                COMMAND_ERROR_IS_FATAL ANY)
find_program(ZIG zig PATHS ${folder} NO_DEFAULT_PATH REQUIRED)

string(REGEX MATCH "^[^-]+" CMAKE_SYSTEM_PROCESSOR ${TILEREDUCE_TARGET})
if(TILEREDUCE_TARGET MATCHES "macos")
  set(CMAKE_SYSTEM_NAME Darwin)
  set(CMAKE_INSTALL_NAME_TOOL ${CMAKE_COMMAND}) # CMake insists on one, but only installing would run it.
elseif(TILEREDUCE_TARGET MATCHES "linux")
  set(CMAKE_SYSTEM_NAME Linux)
elseif(NOT CMAKE_HOST_WIN32)
  set(CMAKE_SYSTEM_NAME Windows)
  set(CMAKE_CROSSCOMPILING_EMULATOR wine)
endif()

set(CMAKE_C_COMPILER ${ZIG} cc --target=${TILEREDUCE_TARGET})
set(CMAKE_C_FLAGS_INIT -g0) # Unlike clang itself, zig would add debugging information.
set(CMAKE_CXX_COMPILER NOTFOUND)
set(CMAKE_C_LINKER_DEPFILE_SUPPORTED FALSE)
set(CMAKE_AR ${ZIG} CACHE FILEPATH "")
set(CMAKE_C_CREATE_STATIC_LIBRARY "<CMAKE_COMMAND> -E rm -f <TARGET>" "<CMAKE_AR> ar qcs <TARGET> <OBJECTS>")
