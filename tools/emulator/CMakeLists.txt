add_subdirectory(defects)

add_library(eit_emulator
  baseline_replay.cpp command.cpp culture.cpp culture_cycle.cpp faulty.cpp glitches.cpp key_frame_solver.cpp plate.cpp
  port.cpp replay.cpp sciospec_setup.cpp sciospec_unit.cpp serve.cpp specimen_factory.cpp spectra_unit.cpp
  study_clock.cpp study_frames.cpp unit.cpp well_layout.cpp)
target_link_libraries(eit_emulator
  PUBLIC eit_defects eit_drivers eit_files eit_preprocess eit_time_course
  PRIVATE eit_config eit_stop_signal spdlog::spdlog CLI11::CLI11)
