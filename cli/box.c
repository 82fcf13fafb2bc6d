#include "box.h"

void cli_first_run(const cli_box *box, cli_run *run)
{
    *run = (cli_run){.bytes = box->item_bytes};
    size_t stride = box->item_bytes;
    bool is_cut = false;
    for (int axis = box->rank - 1; axis >= 0; axis--) {
        run->strides[axis] = stride;
        run->in_tensor += (size_t)box->origin[axis] * stride;
        stride *= (size_t)box->whole[axis];
        if (!is_cut || box->sizes[axis] == 0) {
            run->bytes *= (size_t)box->sizes[axis];
            run->outer_axes = axis;
        }
        is_cut |= box->sizes[axis] < box->whole[axis];
    }
}

void cli_next_run(const cli_box *box, cli_run *run)
{
    run->in_box += run->bytes;
    for (int axis = run->outer_axes - 1; axis >= 0; axis--) {
        run->in_tensor += run->strides[axis];
        if (++run->index[axis] < box->sizes[axis])
            return;
        run->in_tensor -= (size_t)box->sizes[axis] * run->strides[axis];
        run->index[axis] = 0;
    }
    run->bytes = 0;
}
