find_package(ZLIB REQUIRED)

add_library(eit_config
  alarms_section.cpp imaging_section.cpp recording_section.cpp regions_section.cpp remote_section.cpp secrets.cpp
  section.cpp sensor_section.cpp settings.cpp source_section.cpp web_section.cpp wells_section.cpp)
target_link_libraries(eit_config PUBLIC eit_protocol PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)
