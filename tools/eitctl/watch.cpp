#include "tools/eitctl/watch.h"

#include <sys/ioctl.h>
#include <termios.h>

#include <algorithm>
#include <cmath>
#include <format>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>

#include "drivers/stream/subscriber.h"
#include "protocol/util/stop_signal.h"
#include "tools/eitctl/client.h"
#include "tools/eitctl/picture.h"
#include "tools/eitctl/status_text.h"

namespace eit {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kRedrawPeriod = 100ms;
constexpr int kTextRows = 3;

/// The latest of what the daemon has said.
class Feed {
 public:
  Feed(const Settings& settings, const WellNames& wells)
      : wells_(wells),
        topics_(list_well_topics(wells, wire::Image::kTopic)),
        subscriber_(stream_address(settings), {topics_.begin(), topics_.end()}) {
    if (const auto address = request_address(settings, Access::kView)) {
      requests_.emplace(*address, ClientSocket::Kind::kRequest);
    }
  }

  /// Reads the stream for a while. False if a signal came.
  bool follow(Clock::duration duration) {
    for (const auto until = Clock::now() + duration; Clock::now() < until;) {
      if (stop_signal().wait(POLLIN, 0ms) != 0) return false;
      request_latest_images();
      const auto message = subscriber_.receive(kRedrawPeriod);
      if (!message) continue;
      if (message->topic == wire::Status::kTopic) {
        set_status(wire::decode<wire::Status>(message->header));
      } else {
        Picture picture = decode_picture(message->header, message->array);
        pictures_[picture.header.well] = std::move(picture);
      }
    }
    if (!subscriber_.problem().empty()) status_ = subscriber_.problem();
    return true;
  }

  [[nodiscard]] const std::string& status() const { return status_; }

  /// Whether several wells are shown.
  [[nodiscard]] bool is_plate() const { return shown_wells_.size() > 1; }

  /// Of the wells that have one, in the order of the plate.
  [[nodiscard]] std::vector<Picture> get_pictures() const {
    std::vector<Picture> pictures;
    for (const std::string& well : shown_wells_) {
      if (const auto entry = pictures_.find(well); entry != pictures_.end()) pictures.push_back(entry->second);
    }
    return pictures;
  }

 private:
  static Picture decode_picture(const std::string& header_json, const std::string& array) {
    const auto header = wire::decode<wire::Image>(header_json);
    return {header, wire::decode_pixels(header, std::as_bytes(std::span(array)))};
  }

  void set_status(const wire::Status& status) {
    const std::vector<wire::Status> selected = select_statuses(status, wells_);
    status_ = status_line(selected.size() == 1 ? selected.front() : status);
    shown_wells_.clear();
    for (const wire::Status& well : selected) shown_wells_.push_back(well.well);
  }

  /// Asks once for each well, one request at a time, since in time-lapse the next image may be minutes away.
  void request_latest_images() {
    while (requests_) {
      if (is_awaiting_reply_) {
        const std::vector<std::string> reply = requests_->receive(5ms);
        if (reply.empty()) return;
        is_awaiting_reply_ = false;
        if (reply.size() == 2) {
          const Picture picture = decode_picture(reply[0], reply[1]);
          pictures_.try_emplace(picture.header.well, picture);
        }
      }
      if (shown_wells_.empty()) return;
      if (requested_count_ >= shown_wells_.size()) return requests_.reset();
      nlohmann::json request{{"command", "image"}};
      if (const std::string& well = shown_wells_[requested_count_++]; !well.empty()) request["well"] = well;
      requests_->send(request.dump());
      is_awaiting_reply_ = true;
    }
  }

  WellNames wells_;
  std::vector<std::string> topics_;
  Subscriber subscriber_;
  std::optional<ClientSocket> requests_;  ///< Until all are answered.
  std::size_t requested_count_ = 0;
  bool is_awaiting_reply_ = false;
  std::string status_ = "Waiting for the daemon.";
  std::vector<std::string> shown_wells_;  ///< Empty until the first status.
  std::map<std::string, Picture> pictures_;
};

std::string picture_line(const Picture& picture) {
  const float peak = std::ranges::max(picture.pixels, {}, [](float pixel) { return std::abs(pixel); });
  const wire::Image& header = picture.header;
  return std::format("{}frame {}: peak {:+.3f}, medium {:.3f}, residual {:.3f}, {} iterations{}",
                     format_well_prefix(header.well), header.frame, peak, header.medium, header.residual,
                     header.iterations, header.reliable ? "" : ", UNRELIABLE");
}

/// The terminal's alternate screen, without a cursor or the echo of keys.
class Screen {
 public:
  Screen() {
    tcgetattr(STDOUT_FILENO, &mode_);
    termios quiet = mode_;
    quiet.c_lflag &= ~ECHO;
    tcsetattr(STDOUT_FILENO, TCSANOW, &quiet);
    std::cout << "\x1b[?1049h\x1b[?25l";
  }
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen() {
    tcsetattr(STDOUT_FILENO, TCSANOW, &mode_);
    std::cout << "\x1b[0m\x1b[?25h\x1b[?1049l" << std::flush;
  }

  void show(const Feed& feed, double scale, const std::string& note) {
    winsize size{};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    const int columns = size.ws_col > 0 ? size.ws_col : 80;
    const int rows = size.ws_row > 0 ? size.ws_row : 24;

    std::vector<std::string> lines;
    const int picture_rows = rows - kTextRows - (note.empty() ? 0 : 1);
    if (const std::vector<Picture> pictures = feed.get_pictures(); !pictures.empty() && feed.is_plate()) {
      lines = draw_plate(pictures, scale, columns, picture_rows);
    } else if (!pictures.empty()) {
      lines = draw(pictures.front(), scale, columns, picture_rows);
      lines.push_back(picture_line(pictures.front()).substr(0, columns));
    }
    for (std::size_t at = 0; at < feed.status().size(); at += columns) {
      lines.push_back(feed.status().substr(at, columns));
    }
    lines.push_back(note.substr(0, columns));
    lines.resize(rows);

    // Only lines that changed are sent, which spares a slow link, and leaves text selectable.
    if (columns != std::exchange(columns_, columns) || lines.size() != shown_.size()) shown_.assign(rows, "\n");
    std::string changes;
    for (int row = 0; row < rows; ++row) {
      if (lines[row] != shown_[row]) changes += std::format("\x1b[{};1H\x1b[K{}", row + 1, lines[row]);
    }
    std::cout << changes << std::flush;
    shown_ = std::move(lines);
  }

 private:
  termios mode_{};
  int columns_ = 0;
  std::vector<std::string> shown_;
};

}  // namespace

void watch(const Settings& settings, const WellNames& wells, double scale) {
  stop_signal();
  std::ios::sync_with_stdio(false);
  Feed feed(settings, wells);
  if (isatty(STDOUT_FILENO) != 0) {
    const std::string note = settings.web ? "The page is at " + settings.web->url() : "";
    Screen screen;
    while (std::cout && feed.follow(kRedrawPeriod)) screen.show(feed, scale, note);
    return;
  }
  while (std::cout && feed.follow(1s)) {
    std::cout << feed.status();
    for (const Picture& picture : feed.get_pictures())
      std::cout << (feed.is_plate() ? "\n  " : " | ") << picture_line(picture);
    std::cout << '\n' << std::flush;
  }
}

}  // namespace eit
