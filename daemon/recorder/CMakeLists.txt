add_library(eit_recorder archive.cpp backlog.cpp image_finder.cpp late_batch.cpp recorder.cpp)
target_link_libraries(eit_recorder
  PUBLIC eit_config eit_recording eit_wire PRIVATE eit_durable spdlog::spdlog Threads::Threads)
