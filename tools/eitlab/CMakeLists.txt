find_package(PNG REQUIRED)

# What the commands share.
add_library(eit_lab fit_summary.cpp image_file.cpp picture.cpp progress.cpp spheroid_group.cpp staged_file.cpp)
target_link_libraries(eit_lab PUBLIC eit_protocol eit_version
  PRIVATE eit_recon eit_recording HighFive::HighFive PNG::PNG)

add_executable(eitlab
  frame_range.cpp health_summary.cpp info.cpp main.cpp reanalysis_directory.cpp reanalyze.cpp reconstruct.cpp
  relative_changes.cpp repair.cpp score.cpp)
target_compile_definitions(eitlab PRIVATE EITD_VERSION="${PROJECT_VERSION}")
target_link_libraries(eitlab PRIVATE eit_cache eit_config eit_emulator eit_files eit_forward eit_lab eit_recon
  eit_durable eit_recording CLI11::CLI11)
target_sources(eitlab PRIVATE reanalysis.cpp reanalysis_plate_directory.cpp well_selection.cpp)
