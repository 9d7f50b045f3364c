add_library(eit_client
  check.cpp client.cpp commands.cpp picture.cpp ports.cpp raw_stream.cpp review.cpp status_text.cpp time_text.cpp
  watch.cpp wells.cpp)
target_link_libraries(eit_client PUBLIC eit_stream
  PRIVATE eit_config eit_drivers eit_files eit_preprocess eit_stop_signal nlohmann_json::nlohmann_json)

add_executable(eitctl main.cpp)
target_compile_definitions(eitctl PRIVATE EITD_VERSION="${PROJECT_VERSION}")
target_link_libraries(eitctl PRIVATE eit_client eit_config nlohmann_json::nlohmann_json CLI11::CLI11)
