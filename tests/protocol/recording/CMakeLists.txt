eit_add_test(recording_test SOURCES journaled_file_test.cpp reader_test.cpp
  LIBRARIES eit_recording eit_wire Threads::Threads)
target_compile_definitions(recording_test PRIVATE EITD_SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}")
