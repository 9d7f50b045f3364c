eit_add_test(forward_test
  SOURCES cache_test.cpp disc_test.cpp four_terminal_test.cpp imperfections_test.cpp math_test.cpp
    own_matrix_test.cpp simulator_test.cpp well_test.cpp
  LIBRARIES eit_cache eit_forward)

# The source bundle has neither settings nor file readers.
if(TARGET eit_files)
  eit_add_test(sensor_test SOURCES recorded_test.cpp sensor_settings_test.cpp LIBRARIES eit_config eit_files eit_forward)
  target_compile_definitions(sensor_test PRIVATE EITD_EXAMPLES="${PROJECT_SOURCE_DIR}/config/examples")
endif()

# The figures of docs/accuracy.md.
add_executable(model_report model_report.cpp)
set_target_properties(model_report PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(model_report PRIVATE eit_cache eit_forward)
