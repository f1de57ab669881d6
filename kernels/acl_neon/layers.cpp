// Convolution, matrix products, pooling and resizing.
#include "network.h"

#include <arm_compute/runtime/NEON/functions/NEConvolutionLayer.h>
#include <arm_compute/runtime/NEON/functions/NEDepthwiseConvolutionLayer.h>
#include <arm_compute/runtime/NEON/functions/NEFullyConnectedLayer.h>
#include <arm_compute/runtime/NEON/functions/NEPoolingLayer.h>
#include <arm_compute/runtime/NEON/functions/NERNNLayer.h>
#include <arm_compute/runtime/NEON/functions/NEScale.h>
#if ACL_IS_RECENT
#include <arm_compute/function_info/MatMulInfo.h>
#include <arm_compute/runtime/NEON/functions/NEMatMul.h>
#endif

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>

namespace {

Ints lengths(const Network &net, const char *name, size_t count) {
    const Ints values = net.ints(name);
    lacks_unless(values.size() == count && *std::min_element(values.begin(), values.end()) >= 0,
                 "a way to give negative lengths, or another number of them");
    return values;
}

Size2D size(const Network &net, const char *name) {
    const Ints pair = lengths(net, name, 2);
    return Size2D(pair[1], pair[0]);
}

size_t height_axis(const Network &net) {
    net.needs_arithmetic();
    lacks_unless(net.in().rank == 4, "a way to tell an image's rank");
    return net.layout() == DataLayout::NHWC ? 1 : 2;
}

PadStrideInfo geometry(const Network &net, Size2D window) {
    const size_t *image = net.in().shape + height_axis(net);
    const Ints strides = lengths(net, "strides", 2), dilations = lengths(net, "dilations", 2);
    Ints pads = lengths(net, "pads", 4);
    lacks_unless(optest_is(net.call, "padding", "explicit") || pads == Ints(4),
                 "padding that is both named and explicit");
    for (int axis = 0; axis < 2 && optest_is(net.call, "padding", "same"); ++axis) {
        const int length = image[axis], taps = axis ? window.width : window.height;
        const int stride = std::max(strides[axis], 1), extent = (taps - 1) * dilations[axis] + 1;
        const int needed = std::max((length - 1) / stride * stride + extent - length, 0);
        pads[axis] = needed / 2;
        pads[axis + 2] = needed - needed / 2;
    }
    return PadStrideInfo(strides[1], strides[0], pads[1], pads[3], pads[0], pads[2],
                         DimensionRoundingType::FLOOR);
}

void check_weights(const Network &net, const optest_tensor &weights, int output_axis) {
    lacks_unless(is_quantised(net.in()) ||
                     (weights.dtype != OPTEST_QASYMM8_SIGNED && !weights.channel_scales),
                 "quantised weights with a float input");
    lacks_unless(!weights.channel_scales || weights.channel_axis == output_axis,
                 "a way to name the axis of per-channel scales");
    const optest_tensor *bias = optest_input(net.call, "bias");
    if (!bias || bias->dtype != OPTEST_INT32 || weights.channel_scales) return;
    const float step = net.in().scale * weights.scale;
    lacks_unless(bias->scale == 1 || std::abs(bias->scale - step) <= 1e-4f * step,
                 "a scale of the bias's own");
}

// A copy in which each run of rows × columns elements is transposed. The shape is left as it was.
optest_tensor transposed(const Network &net, optest_tensor tensor, size_t rows, size_t columns) {
    const size_t bytes = element_size(tensor);
    const char *source = static_cast<const char *>(tensor.data);
    char *moved = static_cast<char *>(optest_scratch(net.call, tensor.count * bytes));
    for (size_t i = 0; i < tensor.count; ++i) {
        const size_t start = i - i % (rows * columns), row = i / columns % rows;
        std::memcpy(moved + (start + i % columns * rows + row) * bytes, source + i * bytes, bytes);
    }
    tensor.data = moved;
    return tensor;
}

// The library wants a filter in the layout of the image.
Tensor *filter(Network &net, int output_axis) {
    const optest_tensor &weights = net.in("filter");
    lacks_unless(weights.rank == 4, "a way to tell a filter's rank");
    check_weights(net, weights, output_axis);
    if (net.layout() == DataLayout::NHWC) return net.input("filter", DataLayout::NHWC);
    const size_t *shape = weights.shape;
    return net.bind(transposed(net, weights, shape[1] * shape[2], shape[3]),
                    {shape[0], shape[3], shape[1], shape[2]});
}

PadStrideInfo filter_geometry(const Network &net) {
    return geometry(net, Size2D(net.in("filter").shape[2], net.in("filter").shape[1]));
}

void pool(Network &net, PoolingType type, bool counts_padding) {
    const Size2D window = size(net, "window");
    const PoolingLayerInfo info(type, window, net.layout(), geometry(net, window), !counts_padding);
    lacks_unless(net.ints("dilations") == Ints{1, 1}, "dilated pooling");
    lacks_unless(!counts_padding || !info.pad_stride_info.has_padding() ||
                     !is_quantised(net.in()) || net.layout() == DataLayout::NCHW,
                 "a quantised NHWC average that counts the padding");
    Tensor *output = net.output(net.layout());
    net.add<NEPoolingLayer>(net.input("input", net.layout()), output, info);
    net.add_activation(output);
}

} // namespace

ACL_OPERATOR(average_pool_2d) {
    pool(net, PoolingType::AVG, optest_int(net.call, "count_include_pad"));
}
ACL_OPERATOR(l2_pool_2d) { pool(net, PoolingType::L2, false); }
ACL_OPERATOR(max_pool_2d) { pool(net, PoolingType::MAX, false); }

ACL_OPERATOR(conv_2d) {
    Tensor *weights = filter(net, 0);
    const DataLayout layout = net.layout();
    net.add<NEConvolutionLayer>(net.input("input", layout), weights, net.input("bias", layout),
                                net.output(layout), filter_geometry(net), WeightsInfo(),
                                size(net, "dilations"), net.activation());
}

ACL_OPERATOR(depthwise_conv_2d) {
    Tensor *weights = filter(net, 3);
    const DataLayout layout = net.layout();
    const int multiplier = optest_int(net.call, "depth_multiplier");
    lacks_unless(multiplier >= 0, "negative multipliers");
    net.add<NEDepthwiseConvolutionLayer>(
        net.input("input", layout), weights, net.input("bias", layout), net.output(layout),
        filter_geometry(net), multiplier, net.activation(), size(net, "dilations"));
}

ACL_OPERATOR(fully_connected) {
    net.needs_arithmetic();
    const optest_tensor &input = net.in(), &weights = net.in("weights");
    check_weights(net, weights, 0);
    lacks_unless(!weights.channel_scales, "per-channel weights for this function");
    lacks_unless(weights.rank == 2 && weights.count > 0, "weights that are not a matrix");
    lacks_unless(input.rank > 0, "tensors with no axis");
    const size_t units = weights.shape[0];
    // Where the input does not make whole rows, its own go to validate().
    const bool flattens = !optest_int(net.call, "keep_dims") && input.count % weights.shape[1] == 0;
    const size_t depth = flattens ? weights.shape[1] : input.shape[input.rank - 1];
    const size_t rows = depth ? input.count / depth : 0;
    const bool has_units = net.out().rank > 0 && shape_of(net.out()).back() == units;
    Tensor *output = has_units ? net.output_as({rows, units}) : net.output();
    FullyConnectedLayerInfo info;
    if (ACL_IS_RECENT) info.activation_info = net.activation();
    net.add<NEFullyConnectedLayer>(net.bind(input, {rows, depth}), net.input("weights"),
                                   net.input("bias"), output, info);
    if (!ACL_IS_RECENT) net.add_activation(output);
}

ACL_OPERATOR(batch_matmul) {
    net.needs_arithmetic();
    lacks_unless(ACL_IS_RECENT, "NEMatMul in this version");
#if ACL_IS_RECENT
    const Shape left = shape_of(net.in("lhs")), right = shape_of(net.in("rhs"));
    lacks_unless(net.in("lhs").dtype != OPTEST_INT32, "int32 matrix products");
    lacks_unless(left.size() >= 2 && right.size() >= 2, "a way to tell a vector from a matrix");
    Tensor *lhs = net.input("lhs"), *rhs = net.input("rhs");
    for (size_t axis = 2; axis < TensorShape::num_max_dimensions; ++axis) {
        const size_t ours = lhs->info()->dimension(axis), theirs = rhs->info()->dimension(axis);
        lacks_unless(ours == theirs || std::min(ours, theirs) > 1, "batches that broadcast");
    }
    lhs->info()->set_are_values_constant(false);
    rhs->info()->set_are_values_constant(false);
    const MatMulInfo info =
        MatMulInfo().adj_lhs(optest_int(net.call, "adj_x")).adj_rhs(optest_int(net.call, "adj_y"));
    net.add<NEMatMul>(lhs, rhs, net.output(), info, CpuMatMulSettings());
#endif
}

ACL_OPERATOR(rnn) {
    net.needs_arithmetic();
    static const std::map<std::string, ActivationLayerInfo> activations{
        {"none", {Activation::IDENTITY}},
        {"relu", {Activation::RELU}},
        {"relu1", {Activation::LU_BOUNDED_RELU, 1, -1}},
        {"relu6", {Activation::BOUNDED_RELU, 6}},
        {"tanh", {Activation::TANH, 1, 1}},
        {"sigmoid", {Activation::LOGISTIC}},
    };
    lacks_unless(optest_input(net.call, "bias"), "a recurrent layer without a bias");
    // The library updates the state where it is.
    const optest_tensor &before = net.in("hidden_state_in");
    const optest_tensor &after = *optest_output(net.call, "hidden_state_out");
    lacks_unless(before.dtype == after.dtype, "a state that changes its type");
    Tensor *state = net.bind(after, shape_of(before));
    if (before.count == after.count)
        std::memcpy(after.data, before.data, before.count * element_size(before));
    // It multiplies the state by the recurrent weights, and not by their transpose.
    const optest_tensor &recurrent = net.in("recurrent_weights");
    lacks_unless(recurrent.rank == 2, "weights that are not a matrix");
    const size_t rows = recurrent.shape[0], columns = recurrent.shape[1];
    net.add<NERNNLayer>(net.input_with_every_axis(), net.input("weights"),
                        net.bind(transposed(net, recurrent, rows, columns), {columns, rows}),
                        net.input("bias"), state, net.output_as(shape_of(before)),
                        activations.at(optest_string(net.call, "activation")));
}

ACL_OPERATOR(resize_bilinear) {
    optest_call *call = net.call;
    const size_t height = height_axis(net);
    // The library takes the size from the output's shape alone.
    lacks_unless(optest_has(call, "size") != optest_has(call, "scale"), "a size beside a scale");
    Shape shape = shape_of(net.in());
    size_t count = 2;
    const float *factors =
        optest_has(call, "scale") ? optest_floats(call, "scale", &count) : nullptr;
    for (size_t axis = 0; axis < 2; ++axis) {
        size_t &length = shape[height + axis];
        lacks_unless(!factors || (count == 2 && factors[axis] > 0 && factors[axis] < 1e9f),
                     "a way to give these factors");
        length = factors ? size_t(length * factors[axis]) : lengths(net, "size", 2)[axis];
    }
    const SamplingPolicy sampling =
        optest_int(call, "half_pixel_centers") ? SamplingPolicy::CENTER : SamplingPolicy::TOP_LEFT;
    net.add<NEScale>(net.input("input", net.layout()), net.bind(net.out(), shape, net.layout()),
                     ScaleKernelInfo(InterpolationPolicy::BILINEAR, BorderMode::REPLICATE,
                                     PixelValue(), sampling, !ACL_IS_RECENT,
                                     optest_int(call, "align_corners")));
    lacks_unless(shape == shape_of(net.out()), "a size apart from the output's shape");
}
