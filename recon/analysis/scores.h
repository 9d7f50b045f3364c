#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

namespace eit {

/// The scores of the MAIP paper.
struct Scores {
  double rie = 0;       ///< Relative image error: |image - truth| / |truth|.
  double cc = 0;        ///< Pearson's correlation.
  double psnr = 0;      ///< log10(1 / mean squared error) / 4, which is decibels over 40; at most 4.
  double mssim = 0;     ///< Mean structural similarity, in a Gaussian window of 0.2 pixels.
  double pa_mssim = 0;  ///< The images' MSSIM with each other, over all pairs of frequencies; NaN if there is none.
};

struct ScoreKind {
  std::string_view name;
  std::string_view key;  ///< In JSON and CSV.
  double Scores::* value;
};

inline constexpr std::array<ScoreKind, 5> kScoreKinds{{{"RIE", "rie", &Scores::rie},
                                                       {"CC", "cc", &Scores::cc},
                                                       {"PSNR", "psnr", &Scores::psnr},
                                                       {"MSSIM", "mssim", &Scores::mssim},
                                                       {"PA-MSSIM", "pa_mssim", &Scores::pa_mssim}}};

/// Divides each image set by its largest magnitude, scores each frequency where `mask` is set, and averages.
/// `images` and `truth` are [frequency, pixel]; `mask` is [pixel], in rows of `columns`, or square if that is 0. Where
/// either is flat, CC is 0; where the truth is blank, RIE is the root mean square of the image. Throws InputError if
/// the sizes disagree.
Scores score(std::span<const float> images, std::span<const float> truth, std::span<const std::uint8_t> mask,
             std::size_t columns = 0);

}  // namespace eit
