# Neither links LibTorch, which shows that `live`, `linear` and the spheroid fit do without it.
eit_add_test(spheroid_test SOURCES geometry_fit_test.cpp spheroid_test.cpp LIBRARIES eit_pipeline)
# Building a model uses both cores, which would stall the OpenMP barriers of a test beside it.
set_tests_properties(spheroid_test PROPERTIES PROCESSORS 2)

# The figures of docs/accuracy.md.
add_executable(spheroid_report spheroid_report.cpp)
target_link_libraries(spheroid_report PRIVATE eit_pipeline)
set_target_properties(spheroid_report PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
