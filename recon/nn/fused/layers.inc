// Each layer's forward and backward pass, written once for the CPU and for CUDA. The including file supplies:
//   Lanes                   consecutive pixels: a vector on the CPU, one float on the GPU
//   load, store, add_to, splat, choose, maximum, inverse_root, exponential
//   load_pair, store_pair   the even and odd columns of one row of 2 x 2 blocks, in a plane of twice the size
//   each(rows, n, f)        f(row, i) for the Lanes at every i;  each_one(n, f) calls f(i) for every single i
//   sum(rows, n, f, done)   done(row, the sum of f(row, i))
//   convolve<back>          a Filter's output or, backwards, what it adds to its input's gradient
//   correlate               its weights' gradient
//   EIT_LAMBDA, EIT_INLINE, EIT_UNROLL

EIT_INLINE Lanes act_slope(Lanes x) { return choose(x > splat(0), splat(1), splat(kLeakySlope)); }

/// `there` where the pixel has a neighbour at `tap`, else `here`.
EIT_INLINE Lanes or_edge(const Buffer& plane, int tap, int i, Lanes there, Lanes here) {
  return choose(load(plane.inside + tap * plane.pixels + i) > splat(0), there, here);
}

template <typename Function>
void map_forward(const Layer& l, Function function) {
  each(1, l.y.branches * l.y.channels * l.y.pixels,
       [=] EIT_LAMBDA(int, int i) { store(l.y.value + i, function(load(l.x.value + i))); });
}

/// `slope` takes the input and the output.
template <typename Slope>
void map_backward(const Layer& l, Slope slope) {
  each(1, l.y.branches * l.y.channels * l.y.pixels, [=] EIT_LAMBDA(int, int i) {
    add_to(l.x.gradient + i, load(l.y.gradient + i) * slope(load(l.x.value + i), load(l.y.value + i)));
  });
}

// Norm saves each pixel's mean and inverse deviation.

void norm_forward(const Layer& l) {
  const int channels = l.y.channels, pixels = l.y.pixels;
  each(l.y.branches, pixels, [=] EIT_LAMBDA(int branch, int i) {
    const int at = branch * channels * pixels + i;
    const Lanes share = splat(1.0F / channels);
    Lanes mean = splat(0), variance = splat(0);
    for (int c = 0; c < channels; ++c) mean += load(l.x.value + at + c * pixels);
    mean *= share;
    for (int c = 0; c < channels; ++c) {
      const Lanes centred = load(l.x.value + at + c * pixels) - mean;
      variance += centred * centred;
    }
    const Lanes scale = inverse_root(variance * share + splat(kNormEpsilon));
    store(l.saved + 2 * branch * pixels + i, mean);
    store(l.saved + (2 * branch + 1) * pixels + i, scale);
    for (int c = 0; c < channels; ++c) {
      const int k = branch * channels + c;
      const Lanes normal = (load(l.x.value + at + c * pixels) - mean) * scale;
      const Lanes y = normal * splat(l.weights.value[k]) + splat(l.bias.value[k]);
      store(l.y.value + at + c * pixels, l.activate ? y * act_slope(y) : y);
    }
  });
}

EIT_INLINE Lanes norm_input(const Layer& l, int branch, int plane, int i) {
  const float* saved = l.saved + 2 * branch * l.y.pixels + i;
  return (load(l.x.value + plane * l.y.pixels + i) - load(saved)) * load(saved + l.y.pixels);
}

EIT_INLINE Lanes norm_gradient(const Layer& l, int plane, int i) {
  const Lanes gradient = load(l.y.gradient + plane * l.y.pixels + i);
  return l.activate ? gradient * act_slope(load(l.y.value + plane * l.y.pixels + i)) : gradient;
}

void norm_backward(const Layer& l) {
  const int channels = l.y.channels, pixels = l.y.pixels;
  each(l.y.branches, pixels, [=] EIT_LAMBDA(int branch, int i) {
    const int first = branch * channels;
    Lanes mean = splat(0), along = splat(0);
    for (int k = first; k < first + channels; ++k) {
      const Lanes gradient = norm_gradient(l, k, i) * splat(l.weights.value[k]);
      mean += gradient;
      along += gradient * norm_input(l, branch, k, i);
    }
    const Lanes share = splat(1.0F / channels), scale = load(l.saved + (2 * branch + 1) * pixels + i);
    for (int k = first; k < first + channels; ++k) {
      const Lanes gradient = norm_gradient(l, k, i) * splat(l.weights.value[k]);
      add_to(l.x.gradient + k * pixels + i, (gradient - (mean + along * norm_input(l, branch, k, i)) * share) * scale);
    }
  });
}

void norm_weight_gradients(const Layer& l) {
  const int planes = l.y.branches * l.y.channels;
  sum(
      planes, l.y.pixels,
      [=] EIT_LAMBDA(int k, int i) { return norm_gradient(l, k, i) * norm_input(l, k / l.y.channels, k, i); },
      [=] EIT_LAMBDA(int k, float total) { l.weights.gradient[k] = total; });
  sum(
      planes, l.y.pixels, [=] EIT_LAMBDA(int k, int i) { return norm_gradient(l, k, i); },
      [=] EIT_LAMBDA(int k, float total) { l.bias.gradient[k] = total; });
}

void conv_weight_gradients(const Layer& l) {
  correlate(l.filter, l.x.value, l.y.gradient, l.weights.gradient);
  if (l.bias.value == nullptr) return;
  sum(
      l.y.branches * l.y.channels, l.y.pixels,
      [=] EIT_LAMBDA(int k, int i) { return load(l.y.gradient + k * l.y.pixels + i); },
      [=] EIT_LAMBDA(int k, float total) { l.bias.gradient[k] = total; });
}

// Attention saves its softmax, then its mixing matrix, then that matrix's gradient.

void attention_forward(const Layer& l) {
  const int n = l.y.channels;
  each_one(n * n, [=] EIT_LAMBDA(int k) {
    const float* row = l.weights.value + k / n * n;
    float total = 0;
    for (int j = 0; j < n; ++j) total += expf(row[j] - l.weights.value[k]);
    l.saved[k] = 1 / total;
    l.saved[n * n + k] = l.bias.value[k / n] / total;
  });
  convolve<false>(l.filter, l.x.value, l.saved + n * n, nullptr, l.y.value);
}

void attention_weight_gradients(const Layer& l) {
  const int n = l.y.channels;
  float* mixing_gradient = l.saved + 2 * n * n;
  correlate(l.filter, l.x.value, l.y.gradient, mixing_gradient);
  each_one(n, [=] EIT_LAMBDA(int row) {
    float along = 0;
    for (int k = row * n; k < (row + 1) * n; ++k) along += l.saved[k] * mixing_gradient[k];
    l.bias.gradient[row] = along;
    for (int k = row * n; k < (row + 1) * n; ++k) {
      l.weights.gradient[k] = l.saved[n * n + k] * (mixing_gradient[k] - along);
    }
  });
}

void pool_forward(const Layer& l) {
  each(l.y.branches * l.y.channels, l.y.pixels, [=] EIT_LAMBDA(int k, int i) {
    const float* x = l.x.value + k * l.x.pixels;
    const Pair top = load_pair(x, l.y.size, i), bottom = load_pair(x + l.x.size, l.y.size, i);
    store(l.y.value + k * l.y.pixels + i, maximum(maximum(top.even, top.odd), maximum(bottom.even, bottom.odd)));
  });
}

void pool_backward(const Layer& l) {
  each(l.y.branches * l.y.channels, l.y.pixels, [=] EIT_LAMBDA(int k, int i) {
    const Lanes largest = load(l.y.value + k * l.y.pixels + i);
    Lanes unspent = load(l.y.gradient + k * l.y.pixels + i);
    for (int row = 0; row < 2; ++row) {
      const int at = k * l.x.pixels + row * l.x.size;
      const Pair x = load_pair(l.x.value + at, l.y.size, i), before = load_pair(l.x.gradient + at, l.y.size, i);
      const Lanes even = choose(x.even == largest, unspent, splat(0));
      const Lanes odd = choose(x.odd == largest, unspent - even, splat(0));
      unspent -= even + odd;
      store_pair(l.x.gradient + at, l.y.size, i, {before.even + even, before.odd + odd});
    }
  });
}

EIT_INLINE Lanes blend(Lanes near, Lanes far) { return near * splat(0.75F) + far * splat(0.25F); }

EIT_INLINE Pair widen(const Buffer& plane, const float* x, int i) {
  const Lanes here = load(x + i);
  return {blend(here, or_edge(plane, kLeft, i, load(x + i - 1), here)),
          blend(here, or_edge(plane, kRight, i, load(x + i + 1), here))};
}

void upsample_forward(const Layer& l) {
  each(l.x.branches * l.x.channels, l.x.pixels, [=] EIT_LAMBDA(int k, int i) {
    const float* x = l.x.value + k * l.x.pixels;
    const Pair here = widen(l.x, x, i);
    for (int row = 0; row < 2; ++row) {
      const Tap tap = row == 0 ? kUp : kDown;
      const Pair there = widen(l.x, x + (2 * row - 1) * l.x.size, i);
      store_pair(l.y.value + k * l.y.pixels + row * l.y.size, l.x.size, i,
                 {blend(here.even, or_edge(l.x, tap, i, there.even, here.even)),
                  blend(here.odd, or_edge(l.x, tap, i, there.odd, here.odd))});
    }
  });
}

/// The adjoint of `widen`.
EIT_INLINE Lanes narrow(const Buffer& plane, const float* row, int i) {
  const Pair left = load_pair(row - 1, plane.size, i), right = load_pair(row + 1, plane.size, i);
  return blend(left.odd + right.even,
               or_edge(plane, kLeft, i, left.even, left.odd) + or_edge(plane, kRight, i, right.odd, right.even));
}

void upsample_backward(const Layer& l) {
  each(l.x.branches * l.x.channels, l.x.pixels, [=] EIT_LAMBDA(int k, int i) {
    const float* y = l.y.gradient + k * l.y.pixels;
    const Lanes top = narrow(l.x, y, i), bottom = narrow(l.x, y + l.y.size, i);
    const Lanes above = or_edge(l.x, kUp, i, narrow(l.x, y - l.y.size, i), top);
    const Lanes below = or_edge(l.x, kDown, i, narrow(l.x, y + 2 * l.y.size, i), bottom);
    add_to(l.x.gradient + k * l.x.pixels + i, blend(top + bottom, above + below));
  });
}

void scale_pixels_backward(const Layer& l) {
  each(l.y.branches, l.y.pixels, [=] EIT_LAMBDA(int branch, int i) {
    const Lanes map = load(l.other.value + branch * l.y.pixels + i);
    Lanes total = splat(0);
    for (int c = 0; c < l.y.channels; ++c) {
      const int at = (branch * l.y.channels + c) * l.y.pixels + i;
      const Lanes gradient = load(l.y.gradient + at);
      total += gradient * load(l.x.value + at);
      add_to(l.x.gradient + at, gradient * map);
    }
    add_to(l.other.gradient + branch * l.y.pixels + i, total);
  });
}

void scale_channels_backward(const Layer& l) {
  sum(
      l.y.branches * l.y.channels, l.y.pixels,
      [=] EIT_LAMBDA(int k, int i) {
        const int at = k * l.y.pixels + i;
        const Lanes gradient = load(l.y.gradient + at);
        add_to(l.x.gradient + at, gradient * splat(l.other.value[k * l.other.pixels]));
        return gradient * load(l.x.value + at);
      },
      [=] EIT_LAMBDA(int k, float total) { l.other.gradient[k * l.other.pixels] += total; });
}

/// Where element `i` of a concatenation's branch comes from.
EIT_INLINE float* concat_source(const Layer& l, float* x, float* other, int branch, int i) {
  const int first = l.x.channels * l.x.pixels, second = l.other.channels * l.other.pixels;
  if (i < first) return x + branch * first + i;
  return other == nullptr ? nullptr : other + branch * second + i - first;
}

void forward(const Layer& l) {
  const int planes = l.y.branches * l.y.channels, pixels = l.y.pixels, span = l.y.channels * pixels;
  switch (l.op) {
    case Op::kInput:
    case Op::kMerge:
      return;
    case Op::kConv:
      return convolve<false>(l.filter, l.x.value, l.weights.value, l.bias.value, l.y.value);
    case Op::kNorm:
      return norm_forward(l);
    case Op::kAct:
      return map_forward(l, [] EIT_LAMBDA(Lanes x) { return x * act_slope(x); });
    case Op::kSigmoid:
      return map_forward(
          l, [] EIT_LAMBDA(Lanes x) { return splat(1) / (splat(1) + exponential(splat(0) - maximum(x, splat(-60)))); });
    case Op::kShrink:
      return map_forward(l, [] EIT_LAMBDA(Lanes x) { return x * x * x / (x * x + splat(1)); });
    case Op::kAdd:
      return each(1, planes * pixels,
                  [=] EIT_LAMBDA(int, int i) { store(l.y.value + i, load(l.x.value + i) + load(l.other.value + i)); });
    case Op::kScalePixels:
      return each(planes, pixels, [=] EIT_LAMBDA(int k, int i) {
        const Lanes map = load(l.other.value + k / l.y.channels * pixels + i);
        store(l.y.value + k * pixels + i, load(l.x.value + k * pixels + i) * map);
      });
    case Op::kScaleChannels:
      return each(planes, pixels, [=] EIT_LAMBDA(int k, int i) {
        store(l.y.value + k * pixels + i, load(l.x.value + k * pixels + i) * splat(l.other.value[k * l.other.pixels]));
      });
    case Op::kMean:
      return sum(
          planes, l.x.pixels, [=] EIT_LAMBDA(int k, int i) { return load(l.x.value + k * l.x.pixels + i); },
          [=] EIT_LAMBDA(int k, float total) { l.y.value[k * pixels] = total / l.x.pixels; });
    case Op::kPool:
      return pool_forward(l);
    case Op::kUpsample:
      return upsample_forward(l);
    case Op::kConcat:
      return each(l.y.branches, span, [=] EIT_LAMBDA(int branch, int i) {
        store(l.y.value + branch * span + i, load(concat_source(l, l.x.value, l.other.value, branch, i)));
      });
    case Op::kAttention:
      return attention_forward(l);
  }
}

/// Adds to the gradients of the layer's inputs.
void backward(const Layer& l) {
  if (l.x.gradient == nullptr) return;
  const int planes = l.y.branches * l.y.channels, pixels = l.y.pixels, span = l.y.channels * pixels;
  switch (l.op) {
    case Op::kInput:
    case Op::kMerge:
    case Op::kAdd:  // Its inputs share its gradient.
      return;
    case Op::kConv:
      return convolve<true>(l.filter, l.y.gradient, l.weights.value, nullptr, l.x.gradient);
    case Op::kNorm:
      return norm_backward(l);
    case Op::kAct:
      return map_backward(l, [] EIT_LAMBDA(Lanes x, Lanes) { return act_slope(x); });
    case Op::kSigmoid:
      return map_backward(l, [] EIT_LAMBDA(Lanes, Lanes y) { return y * (splat(1) - y); });
    case Op::kShrink:
      return map_backward(l, [] EIT_LAMBDA(Lanes x, Lanes) {
        const Lanes square = x * x, below = square + splat(1);
        return square * (square + splat(3)) / (below * below);
      });
    case Op::kScalePixels:
      return scale_pixels_backward(l);
    case Op::kScaleChannels:
      return scale_channels_backward(l);
    case Op::kMean:
      return each(planes, l.x.pixels, [=] EIT_LAMBDA(int k, int i) {
        add_to(l.x.gradient + k * l.x.pixels + i, splat(l.y.gradient[k * pixels] / l.x.pixels));
      });
    case Op::kPool:
      return pool_backward(l);
    case Op::kUpsample:
      return upsample_backward(l);
    case Op::kConcat:
      return each(l.y.branches, span, [=] EIT_LAMBDA(int branch, int i) {
        float* source = concat_source(l, l.x.gradient, l.other.gradient, branch, i);
        if (source != nullptr) add_to(source, load(l.y.gradient + branch * span + i));
      });
    case Op::kAttention:
      return convolve<true>(l.filter, l.y.gradient, l.saved + l.y.channels * l.y.channels, nullptr, l.x.gradient);
  }
}

/// Nothing but Adam waits for this.
void weight_gradients(const Layer& l) {
  if (l.op == Op::kConv) conv_weight_gradients(l);
  if (l.op == Op::kNorm) norm_weight_gradients(l);
  if (l.op == Op::kAttention) attention_weight_gradients(l);
}
