#include "rows.h"

#include <numeric>

void row_means(const float *input, float *means, size_t rows, size_t columns) {
    for (size_t row = 0; row < rows; row++, input += columns) {
        means[row] = static_cast<float>(std::accumulate(input, input + columns, 0.0) / columns);
    }
}
