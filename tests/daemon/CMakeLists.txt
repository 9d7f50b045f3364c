eit_add_test(daemon_test
  SOURCES alarms_test.cpp build_backlog_test.cpp burst_test.cpp continuity_test.cpp fit_events_test.cpp
    monitor_test.cpp ring_test.cpp turn_queue_test.cpp
  LIBRARIES eit_burst eit_child eit_daemon eit_defects eit_preprocess)

add_library(clock_shim MODULE clock_shim.c)
target_compile_definitions(clock_shim PRIVATE _GNU_SOURCE)
target_link_libraries(clock_shim PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(clock_shim PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_executable(eitd_with_failing_gpu failing_gpu.cpp)
target_link_libraries(eitd_with_failing_gpu PRIVATE eit_daemon_main eit_rig)
set_target_properties(eitd_with_failing_gpu PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

foreach(folder recorder remote scheduler web)
  add_subdirectory(${folder})
endforeach()
