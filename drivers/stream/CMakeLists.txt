find_package(cppzmq REQUIRED)

add_library(eit_stream client_socket.cpp key_file.cpp stream_instrument.cpp subscriber.cpp)
target_link_libraries(eit_stream PUBLIC eit_wire PRIVATE cppzmq nlohmann_json::nlohmann_json)
