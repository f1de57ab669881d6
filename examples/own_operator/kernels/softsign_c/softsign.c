#include <math.h>
#include <optest.h>

OPTEST_KERNEL(softsign_f32, "softsign", OPTEST_FLOAT32) {
    const optest_tensor *input = optest_input(call, "input");
    const float *x = input->data, knee = optest_float(call, "knee");
    float *y = optest_output(call, "output")->data;
    if (!(knee > 0.0f)) return optest_reject(call, "knee must be above 0");
    for (size_t i = 0; i < input->count; i++) y[i] = x[i] / (knee + fabsf(x[i]));
    return OPTEST_OK;
}
