// The operators that compute or convert one element at a time.
#include "network.h"

#include <arm_compute/runtime/NEON/functions/NEActivationLayer.h>
#include <arm_compute/runtime/NEON/functions/NEArithmeticAddition.h>
#include <arm_compute/runtime/NEON/functions/NEArithmeticSubtraction.h>
#include <arm_compute/runtime/NEON/functions/NECast.h>
#include <arm_compute/runtime/NEON/functions/NEDequantizationLayer.h>
#include <arm_compute/runtime/NEON/functions/NEElementwiseOperations.h>
#include <arm_compute/runtime/NEON/functions/NEElementwiseUnaryLayer.h>
#include <arm_compute/runtime/NEON/functions/NEFill.h>
#include <arm_compute/runtime/NEON/functions/NEFloor.h>
#include <arm_compute/runtime/NEON/functions/NEPReluLayer.h>
#include <arm_compute/runtime/NEON/functions/NEPixelWiseMultiplication.h>
#include <arm_compute/runtime/NEON/functions/NEQuantizationLayer.h>
#include <arm_compute/runtime/NEON/functions/NERange.h>
#include <arm_compute/runtime/NEON/functions/NESelect.h>
#if ACL_IS_RECENT
#include <arm_compute/runtime/NEON/functions/NELogical.h>
#endif

#include <algorithm>
#include <cstring>

namespace {

void activate(Network &net, ActivationLayerInfo info) {
    net.needs_arithmetic();
    net.add<NEActivationLayer>(net.input(), net.output(), info);
}

// A bounded function's quantised output has a fixed scale and zero point, given for qasymm8.
void needs_output(const Network &net, float scale, int zero_point) {
    const optest_tensor &output = net.out();
    if (output.dtype == OPTEST_QASYMM8_SIGNED) zero_point -= 128;
    lacks_unless(!is_quantised(output) ||
                     (output.scale == scale && output.zero_point == zero_point),
                 "a quantised output that does not span the function's range");
}

template <class Function> void unary(Network &net) {
    net.needs_arithmetic();
    lacks_unless(ACL_IS_RECENT || !is_quantised(net.in()),
                 "this quantised function in this version");
    net.add<Function>(net.input(), net.output());
}

template <class Function, class... Options> Tensor *binary(Network &net, Options... options) {
    net.needs_arithmetic();
    lacks_unless(optest_input_at(net.call, 1), "a way to leave out an operand");
    const optest_tensor &first = *optest_input_at(net.call, 0);
    const optest_tensor &second = *optest_input_at(net.call, 1);
    Tensor *output = net.output();
    net.add<Function>(net.input(first.name), net.input(second.name), output, options...);
    net.needs_output_rank(std::max(first.rank, second.rank));
    return output;
}

template <class Function, class... Options> void arithmetic(Network &net, Options... options) {
    net.add_activation(binary<Function>(net, options...));
}

void compare(Network &net, ComparisonOperation operation) {
    lacks_unless(ACL_IS_RECENT || net.in("lhs").dtype != OPTEST_BOOL,
                 "comparisons of bools in this version");
    binary<NEElementwiseComparison>(net, operation);
    // The library's true is 255.
    uint8_t *values = static_cast<uint8_t *>(net.out().data);
    net.afterwards = [values, end = values + net.out().count] {
        std::replace(values, end, 255, 1);
    };
}

// The library takes a range's numbers as floats.
float range_argument(const Network &net, const char *name) {
    const optest_tensor &tensor = net.in(name);
    lacks_unless(tensor.count == 1 && tensor.dtype == net.out().dtype,
                 "a way to give anything but one number of the output's type");
    if (tensor.dtype == OPTEST_FLOAT32) return *static_cast<const float *>(tensor.data);
    const int32_t value = *static_cast<const int32_t *>(tensor.data);
    lacks_unless(double(float(value)) == value, "integers that a float cannot hold");
    return value;
}

} // namespace

ACL_OPERATOR(relu) { activate(net, {Activation::RELU}); }
ACL_OPERATOR(relu1) { activate(net, {Activation::LU_BOUNDED_RELU, 1, -1}); }
ACL_OPERATOR(relu6) { activate(net, {Activation::BOUNDED_RELU, 6}); }
ACL_OPERATOR(hard_swish) { activate(net, {Activation::HARD_SWISH}); }
ACL_OPERATOR(sqrt) { activate(net, {Activation::SQRT}); }

ACL_OPERATOR(logistic) {
    needs_output(net, 1.0f / 256, 0);
    activate(net, {Activation::LOGISTIC});
}

ACL_OPERATOR(tanh) {
    needs_output(net, 1.0f / 128, 128);
    activate(net, {Activation::TANH, 1, 1});
}

ACL_OPERATOR(gelu) {
    lacks_unless(ACL_IS_RECENT, "GELU in this version");
    lacks_unless(optest_is(net.call, "approximate", "none"), "GELU through tanh");
#if ACL_IS_RECENT
    activate(net, {Activation::GELU});
#endif
}

ACL_OPERATOR(silu) {
    lacks_unless(ACL_IS_RECENT, "swish in this version");
#if ACL_IS_RECENT
    activate(net, {Activation::SWISH, 1});
#endif
}

ACL_OPERATOR(elu) {
    lacks_unless(!is_quantised(net.in()), "quantised ELU");
    activate(net, {Activation::ELU, optest_float(net.call, "alpha")});
}

ACL_OPERATOR(leaky_relu) {
    lacks_unless(ACL_IS_RECENT || !is_quantised(net.in()), "quantised leaky ReLU in this version");
    activate(net, {Activation::LEAKY_RELU, optest_float(net.call, "alpha")});
}

ACL_OPERATOR(abs) { unary<NEAbsLayer>(net); }
ACL_OPERATOR(exp) { unary<NEExpLayer>(net); }
ACL_OPERATOR(floor) { unary<NEFloor>(net); }
ACL_OPERATOR(log) { unary<NELogLayer>(net); }
ACL_OPERATOR(neg) { unary<NENegLayer>(net); }
ACL_OPERATOR(round) { unary<NERoundLayer>(net); }
ACL_OPERATOR(rsqrt) { unary<NERsqrtLayer>(net); }
ACL_OPERATOR(sin) { unary<NESinLayer>(net); }

ACL_OPERATOR(add) { arithmetic<NEArithmeticAddition>(net, ConvertPolicy::SATURATE); }

ACL_OPERATOR(sub) {
    lacks_unless(ACL_IS_RECENT || net.in("lhs").dtype != OPTEST_INT32, "int32 in this version");
    arithmetic<NEArithmeticSubtraction>(net, ConvertPolicy::SATURATE);
}

ACL_OPERATOR(mul) {
    lacks_unless(ACL_IS_RECENT || net.in("lhs").dtype != OPTEST_INT32, "int32 in this version");
    arithmetic<NEPixelWiseMultiplication>(net, 1.0f, ConvertPolicy::SATURATE,
                                          RoundingPolicy::TO_ZERO);
}

ACL_OPERATOR(div) {
    lacks_unless(net.in("lhs").dtype != OPTEST_INT32 ||
                     (ACL_IS_RECENT && optest_is(net.call, "rounding", "toward_zero")),
                 "int32 division with this rounding");
    arithmetic<NEElementwiseDivision>(net);
}

ACL_OPERATOR(maximum) { binary<NEElementwiseMax>(net); }
ACL_OPERATOR(minimum) { binary<NEElementwiseMin>(net); }
ACL_OPERATOR(pow) { binary<NEElementwisePower>(net); }
ACL_OPERATOR(prelu) { binary<NEPReluLayer>(net); }
ACL_OPERATOR(squared_difference) { binary<NEElementwiseSquaredDiff>(net); }

ACL_OPERATOR(equal) { compare(net, ComparisonOperation::Equal); }
ACL_OPERATOR(not_equal) { compare(net, ComparisonOperation::NotEqual); }
ACL_OPERATOR(greater) { compare(net, ComparisonOperation::Greater); }
ACL_OPERATOR(greater_equal) { compare(net, ComparisonOperation::GreaterEqual); }
ACL_OPERATOR(less) { compare(net, ComparisonOperation::Less); }
ACL_OPERATOR(less_equal) { compare(net, ComparisonOperation::LessEqual); }

#if ACL_IS_RECENT
ACL_OPERATOR(logical_and) { binary<NELogicalAnd>(net); }
ACL_OPERATOR(logical_or) { binary<NELogicalOr>(net); }
ACL_OPERATOR(logical_not) { unary<NELogicalNot>(net); }
#endif

ACL_OPERATOR(select) {
    net.needs_arithmetic();
    const optest_tensor &on_true = net.in("on_true"), &on_false = net.in("on_false");
    const Shape shape = shape_of(on_true);
    lacks_unless(shape_of(net.in("condition")) == shape && shape_of(on_false) == shape,
                 "a selection that broadcasts");
    lacks_unless(on_true.dtype != OPTEST_INT32 || on_true.scale == net.out().scale,
                 "a scale for int32");
    lacks_unless(!requantises(on_true, net.out()) && !requantises(on_false, net.out()),
                 "a selection that requantises");
    net.add<NESelect>(net.input("condition"), net.input("on_true"), net.input("on_false"),
                      net.output());
}

ACL_OPERATOR(cast) {
    net.needs_arithmetic();
    const optest_tensor &input = net.in(), &output = net.out();
    lacks_unless(input.dtype != output.dtype && output.dtype != OPTEST_BOOL &&
                     element_size(input) + element_size(output) > 2,
                 "casts to the same type, to bool, or between 8-bit types");
    const bool saturates = optest_int(net.call, "saturate");
    net.add<NECast>(net.input(), net.output(),
                    saturates ? ConvertPolicy::SATURATE : ConvertPolicy::WRAP);
}

ACL_OPERATOR(range) {
    net.add<NERange>(net.output(), range_argument(net, "start"), range_argument(net, "limit"),
                     range_argument(net, "delta"));
}

ACL_OPERATOR(fill) {
    const optest_tensor &value = net.in("value");
    const Ints lengths = net.indices("shape");
    lacks_unless(value.count == 1 && value.dtype == net.out().dtype &&
                     Shape(lengths.begin(), lengths.end()) == shape_of(net.out()),
                 "a validate() for this function");
    PixelValue bits;
    std::memcpy(&bits.value, value.data, element_size(value));
    net.add_unchecked<NEFill>(net.output(), bits);
}

ACL_OPERATOR(quantize) {
    net.needs_arithmetic();
    net.add<NEQuantizationLayer>(net.input(), net.output());
}

ACL_OPERATOR(dequantize) {
    net.needs_arithmetic();
    lacks_unless(net.in().dtype != OPTEST_FLOAT16, "dequantisation from float16");
    if (!net.in().channel_scales) return net.add<NEDequantizationLayer>(net.input(), net.output());
    const auto [shape, layout] = image_around(net.in(), net.in().channel_axis);
    net.add<NEDequantizationLayer>(net.bind(net.in(), shape, layout),
                                   net.bind(net.out(), shape, layout));
}
