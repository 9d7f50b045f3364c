add_subdirectory(files)
add_library(eit_spectra_codec spectra/codec.cpp)
target_sources(eit_files PRIVATE spectra/log.cpp)
target_link_libraries(eit_files PRIVATE eit_spectra_codec)
if(EITD_PYTHON_ONLY)
  return()
endif()

add_subdirectory(stream)

# The compiler may not be the system's, and then must not see /usr/include or /usr/lib. So take copies.
find_file(SERIALPORT_HEADER libserialport.h PATHS /usr/include /usr/local/include)
file(GLOB system_library_folders /usr/lib/*-linux-gnu)
find_library(SERIALPORT_LIBRARY serialport PATHS ${system_library_folders} /usr/lib64 /usr/lib /usr/local/lib)
if(NOT SERIALPORT_HEADER OR NOT SERIALPORT_LIBRARY)
  message(FATAL_ERROR "libserialport is missing. Install it: apt-get install libserialport-dev")
endif()
set(serialport ${PROJECT_BINARY_DIR}/serialport)
configure_file(${SERIALPORT_HEADER} ${serialport}/libserialport.h COPYONLY)
configure_file(${SERIALPORT_LIBRARY} ${serialport}/libserialport.so.0 COPYONLY)

add_library(eit_drivers
  instrument.cpp
  sciospec/assembler.cpp
  sciospec/channel.cpp
  sciospec/codec.cpp
  sciospec/instrument.cpp
  sciospec/setup.cpp
  spectra/board.cpp
  spectra/instrument.cpp
  transports/link.cpp
  transports/serial.cpp
  transports/serial_ports.cpp
  transports/tcp.cpp
  transports/tcp_address.cpp)
target_include_directories(eit_drivers SYSTEM PRIVATE ${serialport})
target_link_libraries(eit_drivers PUBLIC eit_protocol eit_spectra_codec PRIVATE eit_stream spdlog::spdlog ${serialport}/libserialport.so.0)
