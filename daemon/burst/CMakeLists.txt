add_library(eit_burst average.cpp stage.cpp)
target_link_libraries(eit_burst PUBLIC eit_daemon PRIVATE eit_preprocess nlohmann_json::nlohmann_json)
