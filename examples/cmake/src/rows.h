#include <stddef.h>

#ifdef __cplusplus
extern "C"
#endif
    void
    row_means(const float *input, float *means, size_t rows, size_t columns);
