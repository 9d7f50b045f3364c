eit_add_test(study_test SOURCES study_test.cpp LIBRARIES eit_study)

add_executable(study_driver driver.cpp)
target_link_libraries(study_driver PRIVATE eit_study)
set_target_properties(study_driver PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
