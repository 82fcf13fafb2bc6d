# The oracle and the drawing of cases, which the tests of the CPU and of a GPU share.
set(engine_support values.c arithmetic.c statistics.c bounds.c reference.c guarded.c trial.c draw.c)
list(TRANSFORM engine_support PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
