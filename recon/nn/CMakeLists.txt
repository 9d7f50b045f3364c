add_library(eit_nn STATIC graph.cpp mba_net.cpp u_net.cpp
  fused/accelerator.cpp fused/batch.cpp fused/cpu_backend.cpp fused/fitter.cpp fused/layout.cpp fused/throughput.cpp)
target_link_libraries(eit_nn PUBLIC eit_protocol PRIVATE hwy::hwy Threads::Threads)
# Highway includes this file again for each instruction set.
set_source_files_properties(fused/cpu_backend.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# Programs load this on demand; see torch_module.h.
add_library(eit_torch SHARED
  redn/learner.cpp redn/network.cpp torch/image_prior_solver.cpp torch/module.cpp torch/network.cpp)
target_link_libraries(eit_torch PRIVATE eit_math eit_nn torch)
target_link_options(eit_torch PRIVATE LINKER:--no-undefined,--as-needed,--exclude-libs,ALL)
set_target_properties(eit_math eit_nn PROPERTIES POSITION_INDEPENDENT_CODE ON)

add_library(eit_nn_torch STATIC device.cpp redn/model.cpp torch_module.cpp)
target_link_libraries(eit_nn_torch PUBLIC eit_math eit_nn PRIVATE ${CMAKE_DL_LIBS})
# An RPATH, since a sanitizer's dlopen ignores the program's RUNPATH.
target_link_options(eit_nn_torch INTERFACE LINKER:--disable-new-dtags,-rpath,${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(eit_nn_torch eit_torch)

if(TARGET torch_cuda)
  add_library(eit_cuda STATIC fused/cuda_backend.cu torch/batched_kernels.cu)
  target_compile_options(eit_cuda PRIVATE --extended-lambda --expt-relaxed-constexpr)
  set_target_properties(eit_cuda PROPERTIES CUDA_STANDARD 20 CUDA_RUNTIME_LIBRARY Shared UNITY_BUILD OFF
    POSITION_INDEPENDENT_CODE ON)
  target_link_libraries(eit_cuda PRIVATE eit_nn)
  target_sources(eit_torch PRIVATE torch/batched.cpp)
  set_source_files_properties(torch/batched.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  foreach(target eit_nn eit_nn_torch eit_torch)
    target_link_libraries(${target} PRIVATE eit_cuda)
    target_compile_definitions(${target} PRIVATE EIT_CUDA)
  endforeach()
endif()
