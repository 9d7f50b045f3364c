add_library(eit_remote
  caller.cpp control.cpp doorkeeper.cpp listener.cpp publisher.cpp relay.cpp stream_relay.cpp subscription_meter.cpp)
target_link_libraries(eit_remote PUBLIC eit_config eit_wire Threads::Threads
  PRIVATE eit_drivers eit_stream cppzmq spdlog::spdlog)
