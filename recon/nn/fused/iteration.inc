// The loss's gradient, Adam, and the order of one iteration. The including file supplies what layers.inc needs, and:
//   aside(f)   runs f's kernels after those before it, perhaps beside those that follow
//   rejoin()   what follows waits for everything put aside

#include "recon/nn/fused/layers.inc"

/// Leaves the gradient of the data term, per block, in `blocks`.
void data_gradient(const Objective& o) {
  const Filter& f = o.projection;
  each(f.outputs, f.pixels, [=] EIT_LAMBDA(int k, int i) {
    const float* x = o.image.value + k * o.image.pixels;
    const Pair top = load_pair(x, o.projection.size, i), bottom = load_pair(x + o.image.size, o.projection.size, i);
    store(o.blocks + k * o.projection.pixels + i, (top.even + top.odd + bottom.even + bottom.odd) * splat(0.25F));
  });
  // With the basis as its input planes, a 1 x 1 filter's weight gradient projects, and its output back-projects.
  correlate(f, o.basis, o.blocks, o.modes);
  each(1, f.outputs * f.inputs, [=] EIT_LAMBDA(int, int i) {
    store(o.modes + i, load(o.trust + i) * (load(o.modes + i) - load(o.target + i)));
  });
  convolve<false>(f, o.basis, o.modes, nullptr, o.blocks);
  each(f.outputs, f.pixels, [=] EIT_LAMBDA(int k, int i) {
    const Lanes share = load(o.blocks + k * o.projection.pixels + i) * splat(0.25F);
    float* x = o.image.gradient + k * o.image.pixels;
    store_pair(x, o.projection.size, i, {share, share});
    store_pair(x + o.image.size, o.projection.size, i, {share, share});
  });
}

/// Calls visit(offset, weight, step) for the eight neighbours of the pixels at `x + i`. On a slope, the weighted
/// squares of the steps sum to its square; with fewer neighbours the edge penalty would make round objects square.
template <typename Visit>
EIT_INLINE void for_neighbours(const Buffer& image, const float* x, int i, Visit visit) {
  EIT_UNROLL for (int tap = 0; tap < 9; ++tap) {
    if (tap == 4) continue;
    const int offset = (tap / 3 - 1) * image.size + tap % 3 - 1;
    visit(offset, splat(tap % 2 == 1 ? 1.0F / 3 : 1.0F / 12),
          or_edge(image, tap, i, load(x + i + offset) - load(x + i), splat(0)));
  }
}

/// A penalty's slope divided by t, where t^2 = `square` + softness^2 and the slope is weight / (1 + t / knee).
EIT_INLINE Lanes penalty_gain(Lanes square, float weight, float knee, float softness) {
  const Lanes soft = square + splat(softness * softness), t = soft * inverse_root(soft);
  return splat(weight) / (t + soft * splat(1 / knee));
}

/// Both penalties take the root mean square over frequencies, so that all frequencies share their edges.
void penalty_gains(const Objective& o, const Controls* controls) {
  each(1, o.image.pixels, [=] EIT_LAMBDA(int, int i) {
    Lanes edge = splat(0), area = splat(0);
    for (int k = 0; k < o.image.channels; ++k) {
      const float* x = o.image.value + k * o.image.pixels;
      for_neighbours(o.image, x, i, [&](int, Lanes weight, Lanes step) { edge += weight * step * step; });
      area += load(x + i) * load(x + i);
    }
    const Controls& c = *controls;
    const Lanes share = splat(1.0F / o.image.channels);
    const Lanes weight = load(o.penalty_weight + i);
    store(o.edge_gain + i, weight * penalty_gain(edge * share, c.edge_weight, c.edge_knee, c.edge_softness));
    store(o.area_gain + i,
          weight * (penalty_gain(area * share, c.area_weight, c.area_knee, c.area_softness) + splat(c.peak_weight)));
  });
}

void add_penalty_gradient(const Objective& o, const Controls* controls) {
  each(o.image.channels, o.image.pixels, [=] EIT_LAMBDA(int k, int i) {
    const Buffer& image = o.image;
    const float* x = image.value + k * image.pixels;
    const float* gain = o.edge_gain + i;
    Lanes pull = splat(0);
    for_neighbours(image, x, i, [&](int offset, Lanes weight, Lanes step) {
      pull += weight * (load(gain) + load(gain + offset)) * step;
    });
    const Lanes here = load(x + i), limit = splat(o.limit[k]);
    const Lanes excess = maximum(here - limit, splat(0)) - maximum(splat(0) - here - limit, splat(0));
    add_to(image.gradient + k * image.pixels + i,
           load(o.area_gain + i) * here + splat(controls->limit_weight) * excess - pull);
  });
}

/// Of the branches' parameters, or of the others.
void update(const Adam& adam, const Controls* controls, bool is_branch) {
  const int count = pad_to_lanes(is_branch ? adam.branch_count : adam.count - adam.branch_count);
  const int begin = adam.branch_count - (is_branch ? count : 0);
  each(1, count, [=] EIT_LAMBDA(int, int index) {
    const Controls& c = *controls;
    const int i = begin + index;
    const float rate = is_branch ? c.branch_rate : c.rate, scale = is_branch ? c.branch_second_scale : c.second_scale;
    const Lanes gradient = load(adam.parameters.gradient + i);
    const Lanes first = gradient + splat(c.adam_beta1) * (load(adam.first + i) - gradient);
    const Lanes second = gradient * gradient + splat(c.adam_beta2) * (load(adam.second + i) - gradient * gradient);
    store(adam.first + i, first);
    store(adam.second + i, second);
    const Lanes step = first * inverse_root(second * splat(scale) + splat(1e-12F));
    const Lanes drift = load(adam.parameters.value + i) - load(adam.start + i);
    add_to(adam.parameters.value + i, splat(-rate) * (step + splat(c.decay) * drift));
  });
}

void run_forward(const Program& program, int first) {
  for (const Layer& layer : std::span(program.layers).subspan(first)) forward(layer);
}

void clear_gradients(float* gradients, int count) {
  each(1, count, [=] EIT_LAMBDA(int, int i) { store(gradients + i, splat(0)); });
}

/// `first` is 0 or Program::first_fusion_layer. The gradient of the branches' output accumulates until they next step.
void run_iteration(const Program& program, int first) {
  aside([&] { clear_gradients(program.gradients, program.fusion_gradient_count); });
  aside([&] { penalty_gains(program.objective, program.controls); });
  data_gradient(program.objective);
  rejoin();
  add_penalty_gradient(program.objective, program.controls);
  for (auto layer = program.layers.rbegin(); layer != program.layers.rend() - first; ++layer) {
    if (layer->weights.value != nullptr) aside([&] { weight_gradients(*layer); });
    backward(*layer);
  }
  rejoin();
  if (first < program.first_fusion_layer) {
    update(program.adam, program.controls, true);
    clear_gradients(program.gradients + program.fusion_gradient_count,
                    program.gradient_count - program.fusion_gradient_count);
  }
  update(program.adam, program.controls, false);
  run_forward(program, first);
}
