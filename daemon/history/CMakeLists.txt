find_package(ZLIB REQUIRED)

add_library(eit_history append_file.cpp backfill.cpp drawn_regions.cpp history.cpp recordings.cpp series.cpp store.cpp
  trends_reply.cpp verdicts.cpp)
target_link_libraries(eit_history PUBLIC eit_config
  PRIVATE eit_analysis eit_durable eit_recording spdlog::spdlog nlohmann_json::nlohmann_json ZLIB::ZLIB)
