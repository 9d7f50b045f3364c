#include "tools/emulator/sciospec_unit.h"

#include <spdlog/spdlog.h>

#include <format>

#include "protocol/util/error.h"

namespace eit::emulator {

using namespace sciospec;

namespace {

constexpr Seconds kCommandTimeout{0.01};
constexpr Seconds kBootTime{5};
constexpr Seconds kSpecimenPoll{0.02};

/// Steps that are closer together than this go out in one piece, to spare wake-ups. A frame's last is never delayed.
constexpr Seconds kBatchTime{0.003};

Bytes identity(std::uint16_t serial) {
  Bytes bytes{0x01, 0x00, 0x19};
  put(bytes, serial, std::uint16_t{1}, std::uint8_t{3}, std::uint32_t{0});
  return bytes;
}

Bytes encoded(const Message& message) {
  Bytes bytes;
  bytes.reserve(message.payload.size() + 3);
  encode(message, bytes);
  return bytes;
}

}  // namespace

void SciospecUnit::receive(ByteSpan bytes, Seconds now) {
  input_.append_range(bytes);
  last_input_ = now;
  if (model_.ethernet && !last_keep_alive_) last_keep_alive_ = now;
  ByteSpan rest = input_;
  while (!booted_at_ && rest.size() >= 2 && rest.size() >= rest[1] + 3U) {
    const ByteSpan command = rest.first(rest[1] + 3U);
    rest = rest.subspan(command.size());
    report(command.front() == command.back()
               ? obey({static_cast<Tag>(command[0]), Bytes(command.begin() + 2, command.end() - 1)}, now)
               : Code::kMalformed);
  }
  input_ = booted_at_ ? Bytes{} : Bytes(rest.begin(), rest.end());
}

Code SciospecUnit::obey(const Message& command, Seconds now) {
  const Bytes& payload = command.payload;
  const auto answer = [](bool executed) { return executed ? Code::kAck : Code::kNotExecuted; };
  if (payload.empty()) {
    switch (command.tag) {
      case Tag::kIdentity:
        return answer(reply(command.tag, identity(model_.serial)));
      case Tag::kFirmware:
        return answer(reply(command.tag, Bytes(15 * std::max(1, model_.channels / 32))));
      case Tag::kSave:
        return Code::kAck;
      case Tag::kReboot:
        reboot(now + kBootTime);
        return Code::kAck;
      default:
        return Code::kNotRecognised;
    }
  }
  switch (command.tag) {
    case Tag::kSetOption:
      return answer(!run_ && setup_.set_option(payload));
    case Tag::kSetField:
      return answer(!run_ && setup_.set_field(payload));
    case Tag::kGetOption:
      return answer(reply(command.tag, setup_.option(payload)));
    case Tag::kGetField:
      return answer(reply(command.tag, setup_.field(payload)));
    case Tag::kKeepAlive:
      return answer(set_keep_alive(payload));
    case Tag::kTemperature:
      return answer(payload[0] <= 1 && reply(command.tag, pack(payload[0], 37.0F)));
    case Tag::kMeasure:
      if (payload[0] != 0) return answer(payload[0] == 1 && !run_ && start(now));
      stop();
      return Code::kAck;
    default:
      return Code::kNotRecognised;
  }
}

bool SciospecUnit::reply(Tag tag, const std::optional<Bytes>& payload) {
  if (!payload) return false;
  // An EIT32 puts seven pairs of two-byte electrodes in a message. Other lists are split alike, in mid-entry too.
  constexpr std::size_t kListBytesPerMessage = 28;
  const std::size_t limit = tag == Tag::kGetOption ? kListBytesPerMessage : kMaxPayload;
  ByteSpan rest = ByteSpan(*payload).subspan(1);
  do {
    Bytes part{payload->front()};
    part.append_range(rest.first(std::min(rest.size(), limit)));
    rest = rest.subspan(part.size() - 1);
    send(encoded({tag, part}));
  } while (!rest.empty());
  return true;
}

bool SciospecUnit::set_keep_alive(ByteSpan payload) {
  if (model_.old_firmware || payload.size() != 5 || payload[0] != 0) return false;
  const auto interval_s = get<std::uint32_t>(payload, 1);
  if (interval_s < 1 || interval_s > 600) return false;
  keep_alive_interval_ = Seconds(interval_s);
  return true;
}

Seconds SciospecUnit::get_listen_time(Seconds now) const {
  return last_keep_alive_ ? *last_keep_alive_ + keep_alive_interval_ : now;
}

void SciospecUnit::report(Code code) { send(encoded({Tag::kStatus, pack(code)})); }

Layout SciospecUnit::make_layout(std::vector<PairRows>& pair_rows) const {
  Layout layout{.frequencies_hz = setup_.frequencies_hz()};
  if (layout.frequencies_hz.empty() || setup_.pairs().empty()) throw InputError("Set frequencies and pairs first.");
  if (!setup_.single_ended()) throw InputError("Only single-ended measuring is emulated.");
  MeasurementTable drives;
  for (const Pair pair : setup_.pairs()) {
    if (pair.source == 0 || pair.sink == 0 || pair.source == pair.sink) {
      throw InputError("Only pairs of two different electrodes are emulated.");
    }
    drives.push_back({pair.source - 1, pair.sink - 1, 0, kGround});
  }
  const std::vector<ChannelRange> wells = find_wells(drives);
  for (Measurement row : drives) {
    ChannelRange channels = *std::ranges::find_if(wells, [&](ChannelRange well) { return well.contains(row.source); });
    // A sole sensor's electrodes are read even if they are not driven.
    if (wells.size() == 1 && channels.first == 0) channels.end = specimen_.electrodes(channels.end);
    pair_rows.push_back({layout.table.size(), channels});
    for (row.plus = channels.first; row.plus < channels.end; ++row.plus) layout.table.push_back(row);
  }
  return layout;
}

bool SciospecUnit::start(Seconds now) {
  const double frame_rate = setup_.frame_rate() / model_.stretch;
  std::vector<PairRows> pair_rows;
  try {
    specimen_.prepare(make_layout(pair_rows), setup_.current_a(), frame_rate);
  } catch (const InputError& error) {
    spdlog::warn("Refused to start. {}", error.what());
    return false;
  }
  const std::uint64_t frequencies = setup_.frequencies_hz().size();
  const std::uint64_t steps = frequencies * setup_.pairs().size();
  run_ =
      Run{now, now, Seconds(1 / (frame_rate * static_cast<double>(steps))), std::move(pair_rows), frequencies, steps};
  // A continuous run shows the specimen from its beginning. A burst goes on where the last one ended.
  if (setup_.burst() == 0) frame_ = 0;
  spdlog::info("Current on. Measuring: {} pairs, {} frequencies, {:g} A, {:g} frames/s, {}.", setup_.pairs().size(),
               frequencies, setup_.current_a(), frame_rate,
               setup_.burst() == 0 ? "until stopped" : std::format("a burst of {}", setup_.burst()));
  return true;
}

void SciospecUnit::stop() {
  if (run_) spdlog::info("Current off. Stopped.");
  run_.reset();
}

void SciospecUnit::reboot(Seconds until) {
  stop();
  setup_ = SciospecSetup(model_);
  keep_alive_interval_ = kDefaultKeepAlive;
  last_keep_alive_.reset();
  booted_at_ = until;
}

void SciospecUnit::run_abandoned(Seconds now) {
  const int electrodes = specimen_.electrodes(0);
  for (int first = 1; first <= electrodes; ++first) {
    setup_.set_option(
        pack(Option::kPairs, static_cast<std::uint8_t>(first), static_cast<std::uint8_t>(first % electrodes + 1)));
  }
  setup_.set_option(pack(Option::kFrameRate, 50.0F));
  start(now);
}

void SciospecUnit::suffer(const Glitch& glitch, Seconds now) {
  if (glitch.kind == Glitch::Kind::kReboot) return reboot(now + glitch.lasts);
  if (glitch.kind != Glitch::Kind::kForget) return Unit::suffer(glitch, now);
  const bool was_measuring = measuring();
  stop();
  setup_ = SciospecSetup(model_);
  if (was_measuring) run_abandoned(now);
}

void SciospecUnit::advance(Seconds now) {
  last_advance_ = now;
  if (!input_.empty() && now >= last_input_ + kCommandTimeout) {
    input_.clear();
    report(Code::kTimeout);
  }
  if (booted_at_ && now >= *booted_at_) {
    booted_at_.reset();
    report(Code::kBooted);
    report(Code::kReady);
  }
  if (last_keep_alive_ && now >= get_listen_time(now)) {
    last_keep_alive_ = now;
    report(Code::kAlive);
  }
  if (!run_) return;
  if (!specimen_.ready()) {
    run_->origin = now + kSpecimenPoll;
    return;
  }
  if (model_.unpaced) {
    // A frame at most, so that each can have its glitch.
    for (const std::uint64_t frame = frames(); run_ && frames() == frame && has_room();) measure_step();
    return;
  }
  if (run_->held_up) {
    if (output().size() > kBufferBytes / 2) return;
    run_->held_up = false;
    run_->origin += now - run_->due(run_->step);
  }
  while (run_ && run_->due(run_->step) <= now) {
    if (output().size() >= kBufferBytes) {
      run_->held_up = true;
      report(Code::kHoldup);
      return;
    }
    measure_step();
  }
}

void SciospecUnit::measure_step() {
  Run& run = *run_;
  const std::uint64_t pairs = setup_.pairs().size();
  const std::uint64_t step = run.step % run.frame_steps;
  if (step == 0) run.volts = specimen_.measure(frame_++);
  const std::uint64_t pair = model_.frequency_outermost ? step % pairs : step / run.frequencies;
  const std::uint64_t row = model_.frequency_outermost ? step / pairs : step % run.frequencies;
  const auto time_ms = static_cast<std::uint64_t>(1000 * (run.due(run.step) - run.started).count());
  const auto [first_row, channels] = run.pair_rows[pair];
  const std::span volts = std::span(run.volts).subspan(row * run.volts.size() / run.frequencies + first_row);

  for (int first = 0; first < model_.channels; first += kGroupChannels) {
    Data data{static_cast<std::uint8_t>(first / kGroupChannels + 1),
              static_cast<std::uint8_t>(setup_.pairs()[pair].source),
              static_cast<std::uint8_t>(setup_.pairs()[pair].sink), static_cast<std::uint16_t>(row),
              static_cast<std::uint32_t>(time_ms)};
    for (int channel = first; channel < first + kGroupChannels && channels.contains(channel); ++channel) {
      data.volts[channel - first] = volts[channel - channels.first];
    }
    send_data(data, first == 0 && step == run.frame_steps / 2 ? take_glitch() : std::nullopt);
  }
  if (step + 1 == run.frame_steps) count_frame();
  if (++run.step == setup_.burst() * run.frame_steps) stop();
}

void SciospecUnit::send_data(Data data, const std::optional<Glitch>& glitch) {
  if (!glitch) return send(encoded(data_message(data, setup_.fields())));
  if (glitch->kind == Glitch::Kind::kHoldup) report(Code::kHoldup);
  // As a float, a holdup's bytes are next to 0 V. They stand for an imaginary part of a driven electrode.
  if (glitch->kind == Glitch::Kind::kLookalike) {
    data.volts[(data.source - 1) % kGroupChannels].imag(get<float>(encoded({Tag::kStatus, pack(Code::kHoldup)}), 0));
  }
  const Bytes message = encoded(data_message(data, setup_.fields()));
  send_spoilt(message, *glitch, message.size() - 1 - sizeof data.volts);
}

std::optional<Seconds> SciospecUnit::next_due() const {
  std::optional<Seconds> due = booted_at_;
  const auto consider = [&](Seconds time) { due = std::min(time, due.value_or(time)); };
  if (!input_.empty()) consider(last_input_ + kCommandTimeout);
  if (last_keep_alive_) consider(get_listen_time(last_advance_));
  if (run_ && model_.unpaced) {
    if (has_room()) consider(specimen_.ready() ? last_advance_ : run_->origin);
  } else if (run_ && !run_->held_up) {
    const std::uint64_t last_step = run_->step - run_->step % run_->frame_steps + run_->frame_steps - 1;
    consider(std::clamp(last_advance_ + kBatchTime, run_->due(run_->step), run_->due(last_step)));
  }
  return due;
}

}  // namespace eit::emulator
