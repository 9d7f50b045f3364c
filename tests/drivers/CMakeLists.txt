add_subdirectory(files)

eit_add_test(drivers_test
  SOURCES
    sciospec/assembler_test.cpp sciospec/captures_test.cpp sciospec/codec_test.cpp sciospec/instrument_test.cpp
    spectra/spectra_test.cpp timing_test.cpp transports/ports_test.cpp transports/transport_test.cpp
  LIBRARIES eit_client eit_emulator)

add_library(pty_shim MODULE transports/pty_shim.c)
target_compile_definitions(pty_shim PRIVATE _GNU_SOURCE)
target_link_libraries(pty_shim PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(pty_shim PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
