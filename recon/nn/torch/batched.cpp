#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/csrc/autograd/custom_function.h>

#include "recon/nn/torch/batched.h"
#include "recon/nn/torch/batched_kernels.h"

namespace eit::batched {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

Launch launch_for(const at::Tensor& x) { return {c10::cuda::getCurrentCUDAStream(), x.scalar_type() == at::kBFloat16}; }

/// [branch, pixel, channel], dense.
at::Tensor rows_of(const at::Tensor& x) { return x.permute({0, 2, 3, 1}).flatten(1, 2).contiguous(); }

at::Tensor planes_of(const at::Tensor& rows, int64_t size) {
  return rows.unflatten(1, {size, size}).permute({0, 3, 1, 2});
}

Windows windows_of(at::IntArrayRef numbers) {
  const auto number = [&](int k) { return static_cast<int>(numbers[k]); };
  return {number(0), number(1), number(2), number(3), number(4)};
}

/// From rows to one row per window, so that a convolution is a matrix product.
struct Patches : torch::autograd::Function<Patches> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& rows, Windows w) {
    context->saved_data["windows"] = std::vector<int64_t>{w.branches, w.size, w.channels, w.stride, w.dilation};
    at::Tensor patches = rows.new_empty({w.branches, rows.size(1) / w.stride / w.stride, 9 * w.channels});
    gather(launch_for(rows), w, rows.data_ptr(), patches.data_ptr());
    C10_CUDA_KERNEL_LAUNCH_CHECK();
    return patches;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const Windows w = windows_of(context->saved_data["windows"].toIntVector());
    const at::Tensor patches = gradients[0].contiguous();
    const at::Tensor rows = patches.new_empty({w.branches, w.size * w.size, w.channels});
    scatter(launch_for(patches), w, patches.data_ptr(), rows.data_ptr());
    C10_CUDA_KERNEL_LAUNCH_CHECK();
    return {rows, {}};
  }
};

/// rows * transpose(weights). Autograd's own would give the weights' gradient transposed, at the cost of a copy.
struct Product : torch::autograd::Function<Product> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& rows, const at::Tensor& weights) {
    context->save_for_backward({rows, weights});
    return rows.bmm(weights.mT());
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    return {context->needs_input_grad(0) ? gradients[0].bmm(saved[1]) : at::Tensor(), gradients[0].mT().bmm(saved[0])};
  }
};

struct Normalise : torch::autograd::Function<Normalise> {
  /// `tensors` are the rows, the gain, the bias and the moments.
  static Norm arrays(const variable_list& tensors, bool activate) {
    const auto size = [&](int k) { return static_cast<int>(tensors[0].size(k)); };
    return {size(0),
            size(1),
            size(2),
            activate,
            tensors[0].data_ptr(),
            tensors[1].data_ptr(),
            tensors[2].data_ptr(),
            tensors[3].data_ptr<float>()};
  }

  static at::Tensor forward(AutogradContext* context, const at::Tensor& rows, const at::Tensor& gain,
                            const at::Tensor& bias, bool activate) {
    const variable_list tensors{rows, gain, bias, rows.new_empty({rows.size(0), rows.size(1), 2}, at::kFloat)};
    context->save_for_backward(tensors);
    context->saved_data["activate"] = activate;
    at::Tensor y = at::empty_like(rows);
    norm_forward(launch_for(rows), arrays(tensors, activate), y.data_ptr());
    C10_CUDA_KERNEL_LAUNCH_CHECK();
    return y;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list tensors = context->get_saved_variables();
    const Norm n = arrays(tensors, context->saved_data["activate"].toBool());
    const at::Tensor y = gradients[0].contiguous(), x = at::empty_like(y);
    const at::Tensor parts = y.new_empty({2, n.branches, kNormParts, n.channels});
    norm_backward(launch_for(y), n, y.data_ptr(), x.data_ptr(), parts.data_ptr());
    C10_CUDA_KERNEL_LAUNCH_CHECK();
    const at::Tensor weights = parts.sum(2);
    return {x, weights[0], weights[1], {}};
  }
};

}  // namespace

at::Tensor conv(const at::Tensor& x, const at::Tensor& weights, const at::Tensor& bias, const ConvOptions& options) {
  at::Tensor rows = rows_of(x);
  if (options.kernel == 3) {
    const auto size = [&](int k) { return static_cast<int>(x.size(k)); };
    rows = Patches::apply(rows, Windows{size(0), size(2), size(1), options.stride, options.dilation});
  }
  const at::Tensor y = Product::apply(rows, weights);
  return planes_of(bias.defined() ? y + bias.unsqueeze(1) : y, x.size(2) / options.stride);
}

at::Tensor norm(const at::Tensor& x, const at::Tensor& gain, const at::Tensor& bias, bool activate) {
  return planes_of(Normalise::apply(rows_of(x), gain, bias, activate), x.size(2));
}

}  // namespace eit::batched
