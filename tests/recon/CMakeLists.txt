add_subdirectory(analysis)
add_subdirectory(estimators)
add_subdirectory(forward)
add_subdirectory(nn)
add_subdirectory(preprocess)

add_library(eit_rig STATIC emulated_accelerator.cpp rig.cpp)
target_link_libraries(eit_rig PUBLIC eit_recon)

add_executable(recon_benchmark benchmark.cpp)
target_link_libraries(recon_benchmark PRIVATE eit_rig)
set_target_properties(recon_benchmark PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
eit_add_test(pipeline_test
  SOURCES accelerator_test.cpp medium_test.cpp pipeline_test.cpp warm_state_test.cpp LIBRARIES eit_rig eit_analysis)
