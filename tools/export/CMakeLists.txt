find_package(OpenSSL REQUIRED)
find_package(TIFF REQUIRED)

add_library(eit_export
  csv.cpp curve.cpp excerpt.cpp marks.cpp overlay.cpp png_frames.cpp provenance.cpp recorded_settings.cpp report.cpp
  spheroid_history.cpp tiff_stack.cpp well_excerpts.cpp)
target_link_libraries(eit_export PUBLIC eit_files eit_lab eit_recording
  PRIVATE eit_config eit_plot eit_analysis nlohmann_json::nlohmann_json OpenSSL::Crypto TIFF::TIFF Threads::Threads)

target_sources(eitlab PRIVATE command.cpp)
target_link_libraries(eitlab PRIVATE eit_export)
