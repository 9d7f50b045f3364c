// Convolution on the CPU, a vector of pixels at a time, since the live network has fewer channels than a vector has
// lanes. A tap is an unaligned load, masked where it leaves the plane. Sums stay in registers, a tile at a time.

constexpr int kTileChannels = 4;
constexpr int kTileWidth = kLanes == 16 ? 4 : 2;  // AVX-512 has twice the registers.

/// Calls body(index, width) over `n`, with width a constant: kWidth while that many are left, then narrower.
template <int kWidth, typename Body>
HWY_INLINE void in_tiles(int from, int n, Body body) {
  for (; from + kWidth <= n; from += kWidth) body(from, std::integral_constant<int, kWidth>{});
  if constexpr (kWidth > 1) in_tiles<kWidth / 2>(from, n, body);
}

HWY_INLINE int tap_offset(const Filter& f, int tap) {
  return f.taps == 1 ? 0 : ((tap / 3 - 1) * f.size + tap % 3 - 1) * f.dilation;
}

HWY_INLINE auto tap_mask(const Filter& f, int tap, int i) {
  return (f.taps == 1 ? splat(1) : load(f.inside + tap * f.pixels + i)) > splat(0);
}

/// One tile of a convolution of one branch or, with kBack, of its transpose, which is added to `to`.
template <bool kBack, int kChannels>
HWY_NOINLINE void convolve_tile(const Filter& f, const float* from, const float* weights, const float* bias, float* to,
                                int i) {
  const int pixels = f.pixels, sources = kBack ? f.outputs : f.inputs;
  const int source_stride = kBack ? f.taps * f.inputs : 1, target_stride = kBack ? 1 : f.taps * f.inputs;
  Lanes sums[kChannels][kTileWidth];
  EIT_UNROLL for (int c = 0; c < kChannels; ++c) {
    EIT_UNROLL for (int v = 0; v < kTileWidth; ++v) {
      sums[c][v] = kBack ? load(to + c * pixels + i + v * kLanes) : splat(bias != nullptr ? bias[c] : 0);
    }
  }
  for (int tap = 0; tap < f.taps; ++tap) {
    hn::Mask<decltype(kTag)> inside[kTileWidth];
    EIT_UNROLL for (int v = 0; v < kTileWidth; ++v) inside[v] = tap_mask(f, tap, i + v * kLanes);
    const float* x = from + i + tap_offset(f, tap);
    const float* w = weights + (kBack ? f.taps - 1 - tap : tap) * f.inputs;
    for (int source = 0; source < sources; ++source, x += pixels, w += source_stride) {
      Lanes values[kTileWidth];
      EIT_UNROLL for (int v = 0; v < kTileWidth; ++v) values[v] = hn::IfThenElseZero(inside[v], load(x + v * kLanes));
      EIT_UNROLL for (int c = 0; c < kChannels; ++c) {
        const Lanes weight = splat(w[c * target_stride]);
        EIT_UNROLL for (int v = 0; v < kTileWidth; ++v) sums[c][v] = hn::MulAdd(weight, values[v], sums[c][v]);
      }
    }
  }
  EIT_UNROLL for (int c = 0; c < kChannels; ++c) {
    EIT_UNROLL for (int v = 0; v < kTileWidth; ++v) store(to + c * pixels + i + v * kLanes, sums[c][v]);
  }
}

template <bool kBack>
void convolve(const Filter& f, const float* from, const float* weights, const float* bias, float* to) {
  const int sources = kBack ? f.outputs : f.inputs, targets = kBack ? f.inputs : f.outputs;
  const int filter = f.taps * f.inputs;
  for (int branch = 0; branch < f.branches; ++branch) {
    for (int i = 0; i < f.pixels; i += kTileWidth * kLanes) {
      in_tiles<kTileChannels>(0, targets, [&](int c, auto width) {
        const int plane = branch * targets + c;
        convolve_tile<kBack, width>(f, from + branch * sources * f.pixels,
                                    weights + branch * f.outputs * filter + c * (kBack ? 1 : filter),
                                    bias != nullptr ? bias + plane : nullptr, to + plane * f.pixels, i);
      });
    }
  }
}

/// Adds a vector's halves until four lanes are left.
template <typename Tag>
HWY_INLINE auto fold(Tag /*tag*/, hn::Vec<Tag> x) {
  if constexpr (hn::MaxLanes(Tag{}) == 4) {
    return x;
  } else {
    const hn::Half<Tag> half;
    return fold(half, hn::LowerHalf(half, x) + hn::UpperHalf(half, x));
  }
}

/// Stores the sum of each vector. Four at once share most of their shuffles.
template <int kCount>
HWY_INLINE void store_sums(const Lanes (&x)[kCount], float* to) {
  if constexpr (kCount == 4) {
    const auto zip = [](Lanes a, Lanes b) { return hn::InterleaveLower(kTag, a, b) + hn::InterleaveUpper(kTag, a, b); };
    hn::StoreU(fold(kTag, zip(zip(x[0], x[2]), zip(x[1], x[3]))), hn::FixedTag<float, 4>{}, to);
  } else {
    EIT_UNROLL for (int k = 0; k < kCount; ++k) to[k] = hn::ReduceSum(kTag, x[k]);
  }
}

template <int kOutputs, int kInputs>
HWY_NOINLINE void correlate_tile(const Filter& f, const float* x, const float* y_gradient, float* gradient) {
  const int pixels = f.pixels;
  for (int tap = 0; tap < f.taps; ++tap) {
    Lanes sums[kOutputs][kInputs];
    EIT_UNROLL for (int o = 0; o < kOutputs; ++o) {
      EIT_UNROLL for (int c = 0; c < kInputs; ++c) sums[o][c] = splat(0);
    }
    const float* shifted = x + tap_offset(f, tap);
    for (int i = 0; i < pixels; i += kLanes) {
      const auto inside = tap_mask(f, tap, i);
      Lanes values[kInputs];
      EIT_UNROLL for (int c = 0; c < kInputs; ++c) {
        values[c] = hn::IfThenElseZero(inside, load(shifted + c * pixels + i));
      }
      EIT_UNROLL for (int o = 0; o < kOutputs; ++o) {
        const Lanes along = load(y_gradient + o * pixels + i);
        EIT_UNROLL for (int c = 0; c < kInputs; ++c) sums[o][c] = hn::MulAdd(along, values[c], sums[o][c]);
      }
    }
    EIT_UNROLL for (int o = 0; o < kOutputs; ++o) store_sums(sums[o], gradient + (o * f.taps + tap) * f.inputs);
  }
}

void correlate(const Filter& f, const float* x, const float* y_gradient, float* gradient) {
  for (int branch = 0; branch < f.branches; ++branch) {
    in_tiles<kTileChannels>(0, f.inputs, [&](int c, auto inputs) {
      in_tiles<kTileWidth>(0, f.outputs, [&](int o, auto outputs) {
        const int plane = branch * f.outputs + o;
        correlate_tile<outputs, inputs>(f, x + (branch * f.inputs + c) * f.pixels, y_gradient + plane * f.pixels,
                                        gradient + plane * f.taps * f.inputs + c);
      });
    });
  }
}
