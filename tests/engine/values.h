/* Single elements of any type, for the tests. They take nothing from the library but its tables. */
#ifndef TESTS_ENGINE_VALUES_H
#define TESTS_ENGINE_VALUES_H

#include <tilereduce/tilereduce.h>

__extension__ typedef __int128 wide_int;

/* An element is its bits, in the low bytes. */
typedef uint64_t element;

/* The lengths of the tables, which are also their last enumerators. */
int op_count(void);
int dtype_count(void);

tr_op plain_op(tr_op op); /* of a nan form */
bool is_float(tr_dtype dtype);
bool is_signed(tr_dtype dtype);                         /* an integer type */
double element_to_double(tr_dtype dtype, element bits); /* of a float type */
wide_int element_to_integer(tr_dtype dtype, element bits);
element element_from_double(tr_dtype dtype, double value); /* rounded once; every NaN is the plain quiet one */
element element_cast(tr_dtype from, tr_dtype to, element bits);

element element_load(const char *p, size_t size, bool swapped);
void element_store(char *p, size_t size, bool swapped, element bits);

uint64_t random_next(uint64_t *state);
int64_t random_below(uint64_t *state, int64_t limit);
double random_unit(uint64_t *state);

#endif
