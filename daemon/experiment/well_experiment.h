#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "daemon/experiment/shared_state.h"
#include "daemon/experiment/well_store.h"
#include "daemon/outlet.h"

namespace eit {

/// One well's part of the experiment: the state machine of its baseline, and its regions. Any thread may call.
class WellExperiment {
 public:
  /// What the stages are to do.
  struct Plan {
    /// Grows when frame sets acquired so far must no longer be imaged: at a start, a finish, or a call for a baseline.
    std::uint64_t epoch = 0;
    bool measuring = false;
    bool finished = false;
    bool gathering = false;     ///< A baseline is wanted.
    std::uint64_t samples = 0;  ///< Counts the calls for a burst out of turn.
  };

  /// What the worker begins an epoch with. Unless a baseline is being gathered, it has one of the first two.
  struct Start {
    std::optional<SavedBaseline> baseline;
    std::string unfit;  ///< Why there is no baseline to go on with.
    std::vector<float> warm_state;
  };

  struct Regions {
    std::vector<Region> chosen;
    std::vector<Region> objects;
  };

  struct PendingWrites {
    std::optional<SavedBaseline> baseline;
    std::optional<SavedBaseline> inherited_baseline;  ///< The previous experiment's, for a restore.
    std::vector<float> warm_state;
  };

  /// All must outlive this. Adds itself to `shared`. Throws InputError.
  WellExperiment(const Settings& settings, SharedState& shared, const Store& store, Outlet& outlet, Recorder& recorder,
                 History& history);

  [[nodiscard]] const std::string& get_name() const { return settings_.well; }
  [[nodiscard]] Outlet& get_outlet() const { return outlet_; }
  [[nodiscard]] Recorder& get_recorder() const { return recorder_; }
  [[nodiscard]] History& get_history() const { return history_; }
  [[nodiscard]] const WellStore& get_store() const { return store_; }

  // From acquisition.
  /// Throws LinkError if the experiment began on another instrument.
  void admit_instrument(const std::string& serial_number);
  /// Records it. A baseline from other firmware stays on the disk, but is no longer used.
  void set_instrument_state(const InstrumentState& state);
  /// After each new connection: cancels a pending baseline if cells may have gone in since it was requested.
  void cancel_interrupted_baseline();

  // From the worker. What belongs to an earlier epoch is ignored.
  Start take_start();
  /// Gives the baseline an id, which it returns.
  std::optional<std::string> keep_baseline(std::uint64_t epoch, std::uint64_t first_frame, const Baseline& baseline);
  /// The stored one has proved unusable.
  void reject_baseline();
  void keep_warm_state(std::uint64_t epoch, std::vector<float> warm_state);

  [[nodiscard]] Plan get_plan() const;
  [[nodiscard]] Regions get_regions() const;
  [[nodiscard]] WellPhase get_phase() const;
  /// Not empty from when this experiment's directory was moved or deleted, until it is finished.
  [[nodiscard]] std::string get_directory_problem() const;
  /// Fills in what it knows.
  void describe(wire::Status& status) const;

  // These wait for the disk, and are called without the shared lock.
  /// First of all: reads the stored baseline and warm state. `measuring` describes the frame sets.
  void load(const wire::Raw& measuring);
  /// Throws std::system_error.
  void detect_lost_files();
  void write_baseline(const wire::Experiment& experiment, const SavedBaseline& baseline) const;
  /// After a baseline was restored. Throws std::system_error.
  void request_reimaging() const;
  /// These two throw InputError if there is no such baseline.
  [[nodiscard]] SavedBaseline read_earlier_baseline() const;
  [[nodiscard]] SavedBaseline read_recorded_baseline(const std::filesystem::path& recording) const;

  // The caller of all that follow holds the shared lock.
  /// Returns the epoch.
  std::uint64_t count_frame_set(std::uint64_t frame);
  /// False for an earlier epoch.
  bool accept_result(std::uint64_t epoch, const std::vector<Region>& objects);
  [[nodiscard]] bool has_pending_warm_state() const { return !pending_warm_state_.empty(); }
  PendingWrites take_pending_writes();
  void mark_baseline_unsaved() { is_baseline_unsaved_ = true; }

  /// Goes on with the stored experiment. Returns the changes of the settings, if any.
  std::string resume();
  /// Begins the shared state's new experiment. Returns true if the well may hold cells already.
  bool begin(bool keeps_baseline, bool was_finished);
  void finish();

  [[nodiscard]] bool needs_baseline() const { return settings_.imaging.mode == Mode::kTimeDifference; }
  [[nodiscard]] bool has_baseline() const { return baseline_.has_value(); }
  [[nodiscard]] bool is_gathering() const { return is_gathering_; }
  /// Why there is no baseline; may be empty.
  [[nodiscard]] const std::string& get_baseline_problem() const { return baseline_problem_; }
  /// Why a new baseline could erase cells; empty if the well counts as free of them, or has no baseline to lose.
  [[nodiscard]] std::string find_reason_to_keep_baseline() const;
  /// The same, but the baseline's age alone does not count: a well may settle for hours before `start`.
  [[nodiscard]] std::string find_evidence_of_cells() const;
  void request_baseline();
  void cancel_baseline(std::string_view cause);
  /// Throws InputError if the instrument's firmware has changed since.
  void check_stored_baseline(const SavedBaseline& baseline) const;
  /// Uses one that was taken earlier, from the next frame set on. One without an id gets a new one.
  void use_stored_baseline(SavedBaseline baseline);
  void add_mark() { state_.marked = is_marked_since_request_ = true; }
  /// Returns what has changed, as describe_region_changes does.
  std::string set_regions(std::vector<Region> regions);
  [[nodiscard]] const WellTreatment& get_treatment() const { return state_.treatment; }
  void set_treatment(WellTreatment treatment) { state_.treatment = std::move(treatment); }

 private:
  void begin_recording();
  void begin_gathering(bool is_marked, double requested_s);
  void adopt_baseline(SavedBaseline baseline);
  void check_baseline_firmware();
  [[nodiscard]] std::string make_baseline_id();
  /// With the full path of this well's directory.
  [[nodiscard]] wire::Experiment locate_experiment() const;

  const Settings& settings_;
  SharedState& shared_;
  const PlateState& plate_;
  WellState& state_;
  WellStore store_;
  Outlet& outlet_;
  Recorder& recorder_;
  History& history_;
  wire::Raw measuring_;  ///< Constant after `load`.

  // The shared mutex guards these.
  std::optional<InstrumentState> instrument_state_;  ///< Once connected.
  std::uint64_t epoch_ = 0;
  std::uint64_t next_frame_;
  bool is_gathering_ = false;
  double requested_s_ = 0;  ///< When the baseline that is being gathered was asked for.
  bool is_marked_since_request_ = false;
  std::optional<SavedBaseline> baseline_;
  std::string baseline_problem_;
  std::string directory_problem_;
  std::vector<float> loaded_warm_state_;

  bool is_baseline_unsaved_ = false;
  std::optional<SavedBaseline> inherited_baseline_;
  std::vector<float> pending_warm_state_;
};

}  // namespace eit
