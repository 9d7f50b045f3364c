#include "recon/nn/u_net.h"

namespace eit {
namespace {

constexpr int kHalvings = 3;

Value two_convolutions(Graph& g, Value x, int channels) {
  for (int k = 0; k < 2; ++k) x = g.norm(g.conv(x, channels, {.bias = false}), true);
  return x;
}

Value level(Graph& g, Value x, int channels, int halvings) {
  const Value skip = two_convolutions(g, x, channels);
  if (halvings == 0) return skip;
  const Value deep = level(g, g.pool(skip), 2 * channels, halvings - 1);
  return two_convolutions(g, g.concat(g.upsample(deep), skip), channels);
}

}  // namespace

Graph u_nets(int frequencies, int image_size, int width) {
  Graph g;
  g.use_batch_norm();
  const Value noise = g.input({frequencies, 1, image_size});
  g.sigmoid(g.merge(g.conv(level(g, noise, width, kHalvings), 1, {.kernel = 1})));
  return g;
}

}  // namespace eit
