# What recon/ needs: LibTorch, and libraries whose headers the source bundle carries. The scheduler adds spdlog.

if(NOT EITD_PYTHON_ONLY)
  find_package(Torch REQUIRED)
endif()

if(bundle)
  # PyTorch's wheels export their own std::filesystem, which crashes when mixed with the system's. So that comes first.
  add_link_options(LINKER:--push-state,--no-as-needed,-lstdc++,--pop-state)
  foreach(library Eigen3::Eigen hwy::hwy spdlog::spdlog)
    add_library(${library} INTERFACE IMPORTED)
    target_include_directories(${library} INTERFACE ${PROJECT_SOURCE_DIR}/third_party)
  endforeach()
  target_compile_definitions(spdlog::spdlog INTERFACE FMT_HEADER_ONLY)
  # Without its library Highway cannot choose at run time, so the kernels are built for AVX2 alone. Compiling them with
  # -march would give Eigen another allocator there than in the other sources.
  target_compile_definitions(hwy::hwy INTERFACE HWY_COMPILE_ONLY_STATIC HWY_HEADER_ONLY)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    target_compile_definitions(hwy::hwy INTERFACE HWY_BASELINE_TARGETS=HWY_AVX2)
  endif()
else()
  find_package(Eigen3 REQUIRED NO_MODULE)
  find_package(hwy REQUIRED)
  # The kernels gain nothing from the steps between SSE2, AVX2 and AVX-512.
  set(skipped "HWY_SCALAR|HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL|HWY_AVX3_ZEN4|HWY_AVX3_SPR|HWY_AVX10_2")
  target_compile_definitions(hwy::hwy INTERFACE "HWY_DISABLED_TARGETS=(${skipped})")
endif()
