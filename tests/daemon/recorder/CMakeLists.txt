eit_add_test(recorder_test SOURCES recorder_test.cpp LIBRARIES eit_recorder)

add_library(disk_shim MODULE disk_shim.c)
target_compile_definitions(disk_shim PRIVATE _GNU_SOURCE)
target_link_libraries(disk_shim PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(disk_shim PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
