/* Any request for a window or a running total: it is refused with a message, or is small enough to check, and right. */
#include "../engine/scan_trial.h"
#include "requests.h"

enum { MOST_ELEMENTS = 1 << 13, MOST_BYTES = 1 << 22 };

/* Whether the tensor is small. Results must also lie apart, which the library cannot check for every set of strides. */
static bool fits(const tr_request *r, const int64_t *strides, size_t apart)
{
    uint64_t span = 0;
    for (int axis = 0; strides && axis < r->rank; axis++) {
        if (r->shape[axis] < 2)
            continue;
        span += (uint64_t)(r->shape[axis] - 1) * (uint64_t)llabs(strides[axis]);
        int64_t inner = (int64_t)apart;
        for (int other = 0; other < r->rank; other++)
            if (other != axis && r->shape[other] > 1 && llabs(strides[other]) <= llabs(strides[axis]))
                inner += (r->shape[other] - 1) * llabs(strides[other]);
        if (apart && inner > llabs(strides[axis]))
            return false;
    }
    return span <= MOST_BYTES;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    choices c = {data, data + size};
    const bool moves = choose_below(&c, 4) > 0;
    tr_window window = {
        .length = choose_number(&c, 14), .center = choose_below(&c, 2), .min_count_given = choose_below(&c, 2)};
    window.min_count = window.min_count_given ? choose_number(&c, 14) - 1 : 0;
    const filling kind = (filling)choose_below(&c, FILLING_COUNT);
    const tr_request chosen = choose_request(&c, 13);

    /* The chosen output strides are those of a reduction, so they are too few. The mask's have the right number. */
    tr_request request = chosen;
    request.output_strides = chosen.mask_strides;
    request.mask_strides = NULL;
    tr_result_info info;
    if (succeeded(moves ? tr_describe_moving(&request, &window, &info) : tr_describe_cumsum(&request, &info)) &&
        info.count <= MOST_ELEMENTS && fits(&request, request.strides, 0) &&
        fits(&request, request.output_strides, tr_dtype_size(info.dtype)))
        check_scan(&request, moves ? &window : NULL, kind, size);
    free_request(&chosen);
    return 0;
}
