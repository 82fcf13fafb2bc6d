/* Strides as frameworks export them. This needs no CUDA, so it also runs under UBSan, which sees a signed overflow. */
#include "../../python/src/dlpack.h"
#include "../engine/trial.h"

static void negative_strides_come_back_from_cupys_unsigned_form(void **state)
{
    (void)state;
    for (uint8_t bytes = 1; bytes <= 8; bytes *= 2) {
        const int64_t expected = -3 * (int64_t)bytes;
        int64_t strides[] = {-3, (int64_t)((uint64_t)expected / bytes)};
        const dl_tensor exported = {.rank = 2, .type_bits = (uint8_t)(8 * bytes), .strides = strides};
        assert_int_equal(dl_stride_bytes(&exported, 0), expected);
        assert_int_equal(dl_stride_bytes(&exported, 1), expected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(negative_strides_come_back_from_cupys_unsigned_form)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
