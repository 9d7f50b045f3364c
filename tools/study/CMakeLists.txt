add_subdirectory(runs)

add_library(eit_scene_file STATIC scene_file.cpp time_course_section.cpp)
target_link_libraries(eit_scene_file PUBLIC eit_config eit_study eit_time_course nlohmann_json::nlohmann_json)

target_sources(eitlab PRIVATE command.cpp report.cpp simulate.cpp truth_file.cpp)
target_link_libraries(eitlab PRIVATE eit_durable eit_plot eit_recording eit_scene_file HighFive::HighFive)
