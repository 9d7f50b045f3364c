// What layers.inc needs of a CPU, in Highway's portable vectors. Compiled once per instruction set.

#define EIT_LAMBDA
#define EIT_INLINE HWY_INLINE
#define EIT_UNROLL _Pragma("GCC unroll 9")

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, kMaxLanes> kTag;
constexpr int kLanes = hn::MaxLanes(kTag);
using Lanes = hn::Vec<decltype(kTag)>;

struct Pair {
  Lanes even;
  Lanes odd;
};

HWY_INLINE Lanes load(const float* at) { return hn::LoadU(kTag, at); }
HWY_INLINE void store(float* at, Lanes x) { hn::StoreU(x, kTag, at); }
HWY_INLINE void add_to(float* at, Lanes x) { store(at, load(at) + x); }
HWY_INLINE Lanes splat(float x) { return hn::Set(kTag, x); }
HWY_INLINE Lanes choose(hn::Mask<decltype(kTag)> test, Lanes yes, Lanes no) { return hn::IfThenElse(test, yes, no); }
HWY_INLINE Lanes maximum(Lanes a, Lanes b) { return hn::Max(a, b); }
HWY_INLINE Lanes exponential(Lanes x) { return hn::Exp(kTag, x); }

/// The processor's estimate, with one Newton step.
HWY_INLINE Lanes inverse_root(Lanes x) {
  const Lanes guess = hn::ApproximateReciprocalSqrt(x);
  return guess * (splat(1.5F) - splat(0.5F) * x * guess * guess);
}

// A row holds at least half a vector.
HWY_INLINE Pair load_pair(const float* plane, int size, int i) {
  const Lanes low = load(plane + block_at(size, i)), high = load(plane + block_at(size, i + kLanes / 2));
  return {hn::ConcatEven(kTag, high, low), hn::ConcatOdd(kTag, high, low)};
}

HWY_INLINE void store_pair(float* plane, int size, int i, Pair x) {
  store(plane + block_at(size, i), hn::InterleaveWholeLower(kTag, x.even, x.odd));
  store(plane + block_at(size, i + kLanes / 2), hn::InterleaveWholeUpper(kTag, x.even, x.odd));
}

template <typename Body>
HWY_INLINE HWY_FLATTEN void each(int rows, int n, Body body) {
  for (int row = 0; row < rows; ++row) {
    for (int i = 0; i < n; i += kLanes) body(row, i);
  }
}

template <typename Body>
HWY_INLINE void each_one(int n, Body body) {
  for (int i = 0; i < n; ++i) body(i);
}

template <typename Term, typename Done>
HWY_INLINE HWY_FLATTEN void sum(int rows, int n, Term term, Done done) {
  for (int row = 0; row < rows; ++row) {
    Lanes total = splat(0);
    for (int i = 0; i < n; i += kLanes) total += term(row, i);
    done(row, hn::ReduceSum(kTag, total));
  }
}

template <typename Work>
HWY_INLINE void aside(Work work) {
  work();
}

HWY_INLINE void rejoin() {}
