eit_add_test(tracker_test SOURCES scores_test.cpp tracker_test.cpp verdict_test.cpp LIBRARIES eit_analysis)

# The tracker's speed.
add_executable(trends_report trends_report.cpp)
target_link_libraries(trends_report PRIVATE eit_rig eit_analysis)
set_target_properties(trends_report PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
