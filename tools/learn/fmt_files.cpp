#include "tools/learn/fmt_files.h"

#include <bit>
#include <cerrno>
#include <format>
#include <highfive/highfive.hpp>
#include <numeric>
#include <utility>

#include "drivers/files/sized_table.h"
#include "protocol/recording/dimension_scales.h"
#include "protocol/util/error.h"
#include "protocol/util/text_file.h"
#include "recon/nn/redn/model.h"
#include "tools/eitlab/picture.h"

namespace eit {
namespace {

constexpr int kFormatVersion = 1;
constexpr Eigen::Index kMaxPanels = 8;

/// The voxel centres.
void create_voxel_scales(HighFive::Group& group, const fluorescence::Volume& volume) {
  for (const int axis : {0, 1, 2}) {
    std::vector<double> centres_mm(volume.sides[axis]);
    for (int index = 0; index < volume.sides[axis]; ++index)
      centres_mm[index] = volume.centre(Eigen::Array3i(index, index, index))[axis];
    create_scale(group, std::format("{}_mm", "xyz"[axis]), centres_mm, "mm");
  }
}

}  // namespace

RowMatrix read_rows(const std::filesystem::path& file, const std::string& variable, const std::string& option,
                    Eigen::Index length, const std::string& what) {
  const Matrix table = read_sized_table(file, length, variable, option);
  if (!table.imaginary.empty()) {
    throw InputError(
        std::format("{} is complex, but only steady light is modelled. Save its real part.", file.string()));
  }
  if (std::cmp_equal(table.columns, length)) return RowMatrix::Map(table.real.data(), table.rows, length);
  throw InputError(std::format("{} has {} rows and {} columns, but there are {} {}. Give it a column for each.",
                               file.string(), table.rows, table.columns, length, what));
}

bool is_hdf5(const std::filesystem::path& file) { return read_bytes(file, 4) == "\x89HDF"; }

RowMatrix read_dataset(const std::filesystem::path& file, const std::string& name, Eigen::Index length,
                       const std::string& subject) {
  const auto fail = [&](const std::string& problem) {
    throw InputError(
        std::format("{} {}. Expected a file like those of `eitlab fmt simulate`, with the same set-up options.",
                    file.string(), problem));
  };
  RowMatrix rows;
  try {
    const HighFive::SilenceHDF5 quiet;
    const HighFive::File opened(file.string(), HighFive::File::ReadOnly);
    if (opened.hasAttribute("setup")) {
      const std::string difference = redn::first_difference(opened.getAttribute("setup").read<std::string>(), subject);
      if (!difference.empty()) fail(std::format("is of another set-up ({})", difference));
    }
    if (!opened.exist(name)) fail(std::format("has no /{}", name));
    const HighFive::DataSet dataset = opened.getDataSet(name);
    const std::vector<std::size_t> shape = dataset.getDimensions();
    const std::size_t count = dataset.getElementCount(), cases = shape.size() > 1 ? shape[0] : 1;
    if (count > kMaxMatrixValues) fail(std::format("has more than {} values in /{}", kMaxMatrixValues, name));
    if (count == 0 || count / cases != static_cast<std::size_t>(length)) {
      fail(std::format("does not have {} values for each case in /{}", length, name));
    }
    rows.resize(cases, length);
    dataset.read_raw(rows.data());
  } catch (const HighFive::Exception&) {
    fail("is damaged");
  }
  if (!rows.allFinite()) fail(std::format("has a NaN or too large a value in /{}", name));
  return rows;
}

void write_datasets(const StagedFile& file, const std::vector<FmtDataset>& datasets, const fluorescence::Volume& volume,
                    const std::string& subject) {
  std::size_t values = 0;
  for (const FmtDataset& dataset : datasets) values += dataset.rows.size();
  file.require_space(values * sizeof(float) + (1 << 16));
  try {
    errno = 0;
    const HighFive::SilenceHDF5 quiet;
    HighFive::FileAccessProps access;
    access.add(HighFive::FileVersionBounds(H5F_LIBVER_EARLIEST, H5F_LIBVER_V110));
    H5Pset_file_locking(access.getId(), false, true);
    HighFive::File out(file.path().string(), HighFive::File::Truncate, access);
    out.createAttribute("format_version", kFormatVersion);
    out.createAttribute("setup", subject);
    out.createAttribute("voxel_mm", volume.voxel_mm);
    HighFive::Group root = out.getGroup("/");
    create_voxel_scales(root, volume);
    AxisScales axes;
    for (const auto& [name, rows, row_axis, column_axis] : datasets) {
      const auto create_missing_scale = [&](const std::string& axis, Eigen::Index size) {
        if (!root.exist(axis)) create_index_scale(root, axis, 0, size);
      };
      create_missing_scale(row_axis, rows.rows());
      if (!column_axis.empty()) create_missing_scale(column_axis, rows.cols());
      axes[name] = column_axis.empty() ? std::vector<std::string>{row_axis, "z_mm", "y_mm", "x_mm"}
                                       : std::vector{row_axis, column_axis};
      std::vector<std::size_t> shape;
      for (const std::string& axis : axes[name]) shape.push_back(root.getDataSet(axis).getElementCount());
      HighFive::DataSet dataset = root.createDataSet<float>(name, HighFive::DataSpace(shape));
      dataset.write_raw(rows.data());
      dataset.createAttribute("units", std::string("1"));
    }
    attach_scales(root, "case", axes);
    out.flush();
  } catch (const HighFive::Exception&) {
    file.fail(errno != 0 ? errno : EIO);
  }
}

void draw_volumes(const StagedFile& file, const RowMatrix& volumes, const fluorescence::Volume& volume, bool square) {
  const Eigen::Array2i plan = volume.sides.head<2>();
  const double across = square ? std::ceil(plan.cast<double>().matrix().norm()) : plan.maxCoeff();
  const auto size = static_cast<int>(std::bit_ceil(static_cast<unsigned>(across)));
  const Eigen::Index panels = std::min(volumes.rows(), kMaxPanels);
  const float peak = volumes.topRows(panels).maxCoeff();
  ImageSet images{.pixels = std::vector<float>(panels * size * size)};
  for (Eigen::Index panel = 0; panel < panels && peak > 0; ++panel) {
    for (int voxel = 0; voxel < volume.voxels(); ++voxel) {
      const Eigen::Array2i at = volume.place(voxel).head<2>() + (size - plan) / 2;
      float& pixel = images.pixels[(panel * size + size - 1 - at.y()) * size + at.x()];
      pixel = std::max(pixel, volumes(panel, voxel) / peak);
    }
  }
  std::vector<double> numbers(panels);
  std::ranges::iota(numbers, 1);
  write_png(file, images, numbers, Grid{size});
}

}  // namespace eit
