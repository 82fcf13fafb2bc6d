#include <cstdio>

#include <tilereduce/tilereduce.h>

int main()
{
    const int32_t values[] = {3, -7, 5};
    const int64_t shape[] = {3};
    tr_request request = {};
    request.op = TR_MIN;
    request.dtype = TR_INT32;
    request.rank = 1;
    request.shape = shape;
    int32_t least = 0;
    const tr_status status = tr_reduce(&request, values, nullptr, &least);
    std::printf("%d\n", least);
    return status;
}
