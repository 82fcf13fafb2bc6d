#ifndef TESTS_CUDA_REDIRECT_H
#define TESTS_CUDA_REDIRECT_H

/* Called before each reduction, with the number done so far. */
void redirect_choose_device(long count);

#endif
