eit_add_test(health_test SOURCES inspector_test.cpp magnitudes_test.cpp survey_test.cpp LIBRARIES eit_defects eit_preprocess)

# The source bundle has no file readers.
if(TARGET eit_files)
  eit_add_test(recorded_health_test SOURCES recorded_test.cpp LIBRARIES eit_files eit_defects eit_preprocess)
  add_executable(health_report health_report.cpp)
  target_link_libraries(health_report PRIVATE eit_files eit_defects eit_preprocess)
  set_target_properties(health_report PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endif()

eit_add_test(pipeline_health_test SOURCES pipeline_health_test.cpp LIBRARIES eit_defects eit_rig)
