add_library(eit_dose_response figure.cpp outputs.cpp plate_input.cpp timeline.cpp)
target_link_libraries(eit_dose_response PUBLIC eit_analysis eit_export eit_plot
  PRIVATE eit_files nlohmann_json::nlohmann_json)

target_sources(eitlab PRIVATE command.cpp)
target_link_libraries(eitlab PRIVATE eit_dose_response)
