# The source bundle builds these two alone.
add_library(eit_monitor drift.cpp fit_events.cpp monitor.cpp)
add_library(eit_scheduler scheduler.cpp worker.cpp)
target_link_libraries(eit_scheduler PUBLIC eit_cache eit_monitor eit_recon PRIVATE spdlog::spdlog)
if(bundle)
  return()
endif()

add_library(eit_child child.cpp)

find_package(cppzmq REQUIRED)

foreach(folder burst history recorder remote web)
  add_subdirectory(${folder})
endforeach()

# All that needs no LibTorch.
add_library(eit_daemon
  acquisition.cpp alarms/command.cpp alarms/rules.cpp experiment/clock.cpp experiment/commands.cpp
  experiment/data_path.cpp experiment/experiment.cpp experiment/frame_counter.cpp experiment/recovery.cpp
  experiment/resume.cpp experiment/settings_changes.cpp experiment/state_saver.cpp experiment/store.cpp
  experiment/well_baseline.cpp experiment/well_experiment.cpp experiment/well_store.cpp
  mark_requests.cpp outlet.cpp plate_requests.cpp plate_status.cpp reimaging/request.cpp
  reporter.cpp requests.cpp status_verdict.cpp systemd.cpp views/catalog.cpp views/earlier_requests.cpp
  views/replies.cpp views/stored_well.cpp)
target_link_libraries(eit_daemon
  PUBLIC eit_config eit_drivers eit_history eit_monitor eit_recorder eit_remote eit_stop_signal eit_wire Threads::Threads
  PRIVATE eit_child eit_durable eit_files nlohmann_json::nlohmann_json spdlog::spdlog)

# A test links these objects too.
add_library(eit_daemon_main OBJECT background_stages.cpp check_config.cpp daemon.cpp main.cpp reimaging/reimager.cpp)
target_compile_definitions(eit_daemon_main PRIVATE EITD_VERSION="${PROJECT_VERSION}")
target_link_libraries(eit_daemon_main PUBLIC eit_burst eit_daemon eit_files eit_scheduler eit_web spdlog::spdlog CLI11::CLI11)

add_executable(eitd)
target_link_libraries(eitd PRIVATE eit_daemon_main)
