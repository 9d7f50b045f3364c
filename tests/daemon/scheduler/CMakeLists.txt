eit_add_test(scheduler_test SOURCES scheduler_test.cpp simulated_plate.cpp LIBRARIES eit_rig eit_scheduler)
set_tests_properties(scheduler_test PROPERTIES ENVIRONMENT XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR})

if(TARGET eit_cuda)
  add_library(eit_cuda_fault STATIC cuda_fault.cu)
  set_target_properties(eit_cuda_fault PROPERTIES CUDA_STANDARD 20 CUDA_RUNTIME_LIBRARY Shared UNITY_BUILD OFF)
  target_link_libraries(scheduler_test PRIVATE eit_cuda_fault)
  target_compile_definitions(scheduler_test PRIVATE EIT_CUDA)
endif()
