#include "tools/emulator/spectra_unit.h"

#include <spdlog/spdlog.h>

#include <cmath>
#include <format>
#include <utility>

#include "protocol/types/opposite_table.h"
#include "protocol/util/error.h"
#include "protocol/util/text.h"

namespace eit::emulator {

using namespace spectra;

namespace {

/// At this current a volt is a kilohm, as in the frame sets of a Spectra.
constexpr double kCurrentA = 1e-3;
constexpr Seconds kTextBatchTime{0.01};

/// A real one has no buffer: what nobody reads is lost.
constexpr std::size_t kBacklogBytes = 1 << 20;
constexpr std::size_t kMaxCommandBytes = 64;

constexpr spectra::Mode kTimeSeriesMode{'a', 0, 0};
constexpr spectra::Mode kSilentMode{'h', 0, 0};
/// A real board's amplitude after a reset is not documented.
constexpr Excitation kDefaultExcitation{kDefaultFrequencyHz, 600};
constexpr Version kFirstUnpaddedFirmware{2, 10, 1};
constexpr double kOriginalValuesPerSecond = 192 / 7.8;

const spectra::Mode& mode_for(const Specimen& specimen) {
  if (const spectra::Mode* mode = mode_with_electrodes(specimen.electrodes(0))) return *mode;
  throw InputError(
      std::format("A Spectra has 8, 16 or 32 electrodes, but --config or --replay has {}.", specimen.electrodes(0)));
}

std::optional<spectra::Mode> find_mode(char letter) {
  for (const auto& mode : {kImagingModes[0], kImagingModes[1], kImagingModes[2], kTimeSeriesMode, kSilentMode}) {
    if (mode.letter == letter) return mode;
  }
  return std::nullopt;
}

/// A real board reads about 4.5 times more beside the source than beside the sink, so that two thirds of the twins
/// differ by over a factor of 2.
double compute_board_gain(const Measurement& row, int electrodes) {
  constexpr double kLogGainSpan = 2.4;
  const double offset = (row.minus - row.source + electrodes) % electrodes + 0.5;
  const double distance = std::min(offset, electrodes - offset) / (electrodes / 2.0);
  return std::exp(kLogGainSpan * (0.5 - distance));
}

}  // namespace

SpectraUnit::SpectraUnit(Specimen& specimen, Options options)
    : specimen_(specimen), options_(std::move(options)), fitting_(mode_for(specimen)), mode_(fitting_) {
  prepare_specimen(options_.frequencies_hz);
}

bool SpectraUnit::is_miswired() const {
  return options_.has_board_errors && options_.firmware.value_or(Version{}) < kMinFirmware;
}

void SpectraUnit::prepare_specimen(const std::vector<double>& frequencies_hz) {
  const int electrodes = fitting_.electrodes;
  MeasurementTable table = opposite_table(electrodes);
  if (is_miswired()) {
    // Row (A, B, M, N) drives from B into N, and senses between M and A.
    for (Measurement& row : table) row = {row.sink, row.minus, row.plus, row.source};
  } else if (specimen_.single_ended()) {
    table = single_ended_table(electrodes, electrodes / 2 - 1);
  }
  specimen_.prepare({std::move(table), frequencies_hz}, kCurrentA, get_frame_rate());
}

void SpectraUnit::receive(std::span<const std::uint8_t> bytes, Seconds /*now*/) {
  // Only the first command since it last looked counts.
  for (const std::uint8_t byte : bytes) {
    if (booting_ || command_.ends_with('\n')) return;
    if (command_.size() < kMaxCommandBytes || byte == '\n') command_ += static_cast<char>(byte);
  }
}

void SpectraUnit::suffer(const Glitch& glitch, Seconds now) {
  if (glitch.kind != Glitch::Kind::kReboot) return Unit::suffer(glitch, now);
  spdlog::info("Current off. Rebooting.");
  booting_ = true;
  due_ = now + glitch.lasts;
}

void SpectraUnit::print(std::string_view text) {
  if (output().size() < kBacklogBytes) send({reinterpret_cast<const std::uint8_t*>(text.data()), text.size()});
}

void SpectraUnit::print_status() {
  if (!options_.firmware) return;
  print(std::format("#OpenEIT fw={} git=emulator mode={} n={}\r\n", format_version(*options_.firmware), mode_.letter,
                    mode_.values()));
}

void SpectraUnit::boot() {
  booting_ = false;
  mode_ = find_mode(std::exchange(options_.initial_mode, Options{}.initial_mode)).value();
  excitation_ = kDefaultExcitation;
  command_.clear();
  sent_ = 0;
  // A board that was left in the silent mode printed its status long ago.
  if (mode_.letter != kSilentMode.letter) print_status();
  if (!options_.firmware) print(std::format("{}\n", kPowerUp));
  spdlog::info("Current on. Measuring until switched off.");
}

void SpectraUnit::execute_command() {
  if (!command_.ends_with('\n')) return;
  std::string command = std::exchange(command_, {});
  command.erase(command.find_last_not_of("\r\n") + 1);
  if (command.size() == 1 && find_mode(command[0])) return select_mode(command[0]);
  if (!options_.firmware) return;
  if (command == "v") return print_status();
  if (command == "m") return print(std::format("#m f={} x={}\r\n", excitation_.frequency_hz, excitation_.amplitude_mv));
  if (!command.starts_with("m ") || !set_excitation(std::string_view(command).substr(2))) {
    print(std::format("{} {}\r\n", kRefusal, command));
  }
}

void SpectraUnit::select_mode(char letter) {
  if (letter == mode_.letter || last_advance_ < mode_locked_until_) return;
  mode_ = find_mode(letter).value();
  print_status();
  spdlog::info("Now in mode {}.", letter);
}

bool SpectraUnit::set_excitation(std::string_view assignment) {
  int value = 0;
  if (assignment.size() < 3 || !parse_number(assignment.substr(2), value)) return false;
  if (assignment.starts_with("x=") && value >= 50 && value <= 800) {
    excitation_.amplitude_mv = value;
    return true;
  }
  if (!assignment.starts_with("f=") || value < 5000 || value > 35'000 || value % 5000 != 0) return false;
  if (!std::ranges::contains(options_.frequencies_hz, value)) {
    std::vector<double> frequencies_hz = options_.frequencies_hz;
    frequencies_hz.push_back(value);
    try {
      prepare_specimen(frequencies_hz);
      options_.frequencies_hz = std::move(frequencies_hz);
    } catch (const InputError& error) {
      spdlog::warn("Refused the frequency. {}", error.what());
      prepare_specimen(options_.frequencies_hz);
      return false;
    }
  }
  excitation_.frequency_hz = value;
  return true;
}

void SpectraUnit::measure() {
  ohms_.assign(mode_.values(), 0);
  if (mode_.electrodes != fitting_.electrodes) return;
  const std::vector<std::complex<float>> volts = specimen_.measure(measured_++);
  const std::vector<double>& frequencies_hz = options_.frequencies_hz;
  // The default frequency need not be among them. The first then stands in for it.
  const std::size_t frequency_index =
      (std::ranges::find(frequencies_hz, excitation_.frequency_hz) - frequencies_hz.begin()) % frequencies_hz.size();
  const auto values = std::span(volts).subspan(frequency_index * volts.size() / frequencies_hz.size());
  const MeasurementTable table = opposite_table(mode_.electrodes);
  const bool is_single_ended = specimen_.single_ended() && !is_miswired();
  for (std::size_t index = 0; index < table.size(); ++index) {
    const Measurement& row = table[index];
    const auto at = [&](int channel) { return values[row.source * mode_.electrodes + channel]; };
    const double gain = options_.has_board_errors ? compute_board_gain(row, mode_.electrodes) : 1;
    ohms_[index] = gain * std::abs(is_single_ended ? at(row.plus) - at(row.minus) : values[index]) / kCurrentA;
  }
}

void SpectraUnit::send_value() {
  const bool padded = options_.firmware.value_or(Version{}) < kFirstUnpaddedFirmware;
  if (sent_ == 0) {
    if (mode_.letter == kTimeSeriesMode.letter) return print(format_value(0, padded) + "\r\n");
    measure();
    print(std::format("{}: ", kFrameWord));
  }
  const std::optional<Glitch> glitch = sent_ == ohms_.size() / 2 ? take_glitch() : std::nullopt;
  const auto suffers = [&](Glitch::Kind kind) { return glitch && glitch->kind == kind; };
  double ohms = ohms_[sent_];
  // That is how a damaged frame set of a recording goes out.
  if (suffers(Glitch::Kind::kFailed) || (sent_ == 0 && std::isnan(ohms))) print(kFailure);
  if (suffers(Glitch::Kind::kZero)) ohms = 0;
  if (suffers(Glitch::Kind::kOverflow)) ohms = kOverflowValue;
  if (suffers(Glitch::Kind::kMode)) {
    mode_ = *mode_with_electrodes(mode_.electrodes == 8 ? 16 : 8);
    mode_locked_until_ = last_advance_ + glitch->lasts;
  }
  const std::string field = format_value(ohms, padded) + ',';
  if (glitch) {
    send_spoilt({field.begin(), field.end()}, *glitch, field.find('.') - 1);
  } else {
    print(field);
  }
  if (++sent_ < ohms_.size()) return;
  print("\r\n");
  sent_ = 0;
  count_frame();
  execute_command();
}

double SpectraUnit::get_frame_rate() const {
  const double original_rate = kOriginalValuesPerSecond / static_cast<double>(fitting_.values());
  return options_.frame_rate.value_or(options_.firmware ? fitting_.frame_rate : original_rate);
}

Seconds SpectraUnit::get_value_time() const {
  return Seconds(1 / get_frame_rate() / static_cast<double>(fitting_.values()));
}

void SpectraUnit::advance(Seconds now) {
  last_advance_ = now;
  if (booting_) {
    if (now < due_) return;
    due_ = now + kTextBatchTime;
    if (!specimen_.ready()) return;
    boot();
  }
  // A frame at most, so that each can have its glitch.
  for (const std::uint64_t frame = frames(); frames() == frame && (options_.unpaced ? has_room() : due_ <= now);) {
    if (sent_ == 0) execute_command();
    is_idle_ = sent_ == 0 && (mode_.letter == kSilentMode.letter || !specimen_.ready());
    if (is_idle_) {
      due_ = now + kTextBatchTime;
      return;
    }
    send_value();
    due_ += get_value_time();
  }
}

std::optional<Seconds> SpectraUnit::next_due() const {
  if (booting_) return due_;
  if (options_.unpaced) return has_room() ? std::optional(is_idle_ ? due_ : last_advance_) : std::nullopt;
  const auto left = static_cast<double>(std::max(ohms_.size(), sent_ + 1) - sent_ - 1);
  return std::clamp(last_advance_ + kTextBatchTime, due_, due_ + left * get_value_time());
}

}  // namespace eit::emulator
