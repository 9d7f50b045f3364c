#pragma once

#include <exception>
#include <format>
#include <functional>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>

#include "protocol/util/error.h"

namespace eit {

/// When one stage ends, all do. Keeps the first failure.
class Stages {
 public:
  using Stage = std::function<void(const std::stop_token&)>;

  void run(const char* name, const Stage& stage) {
    try {
      stage(stop_.get_token());
    } catch (const InputError& error) {
      fail(error);
    } catch (const std::exception& error) {
      fail(std::runtime_error(std::format("The {} failed: {}", name, error.what())));
    }
    stop_.request_stop();
  }

  [[nodiscard]] std::jthread start(const char* name, Stage stage) {
    return std::jthread([this, name, stage = std::move(stage)] { run(name, stage); });
  }

  /// This one goes on after the others have ended, until its thread is destroyed.
  [[nodiscard]] std::jthread start_lasting(const char* name, Stage stage) {
    return std::jthread([this, name, stage = std::move(stage)](const std::stop_token& own) {
      run(name, [&](const std::stop_token& /*shared*/) { stage(own); });
    });
  }

  [[nodiscard]] std::string reason() const {
    const std::scoped_lock lock(mutex_);
    return reason_;
  }

  /// Once every stage has ended.
  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  template <class Error>
  void fail(const Error& error) {
    const std::scoped_lock lock(mutex_);
    if (failure_) return;
    failure_ = std::make_exception_ptr(error);
    reason_ = error.what();
  }

  std::stop_source stop_;
  mutable std::mutex mutex_;
  std::exception_ptr failure_;
  std::string reason_ = "The daemon was asked to stop.";
};

}  // namespace eit
