# The programs that run through redirect.c, on the emulator and on a GPU.
set(engine_tests ${PROJECT_SOURCE_DIR}/tests/engine)
include(${engine_tests}/Support.cmake)
set(suite ${engine_tests}/test_random.c ${engine_tests}/test_shapes.c ${engine_tests}/test_values.c
          ${CMAKE_CURRENT_LIST_DIR}/test_tiles.c)
set(redirect_options LINKER:--wrap=tr_reduce,--wrap=tr_plan_create,--wrap=tr_plan_execute,--wrap=tr_set_isa)
