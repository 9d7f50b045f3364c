# The source bundle holds only recon/ and what it needs, and makes do with a GPU server's own tools.
if(EXISTS ${CMAKE_CURRENT_LIST_DIR}/third_party)
  set(bundle ON)
  cmake_minimum_required(VERSION 3.25)
else()
  cmake_minimum_required(VERSION 4.4)
endif()
project(eitd VERSION 0.2.0 LANGUAGES C CXX)

include(cmake/Common.cmake)
include(cmake/Sanitize.cmake)
include(cmake/ReconLibraries.cmake)

if(bundle)
  set(oldest_gcc 13)
elseif(TARGET torch_cuda)
  set(oldest_gcc 15) # The newest that nvcc 13.0 accepts.
else()
  set(oldest_gcc 16)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS oldest_gcc)
  message(FATAL_ERROR "This build needs GCC ${oldest_gcc}, and ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}.")
endif()

set(folders protocol recon)
if(bundle)
  list(APPEND folders tools/emulator/defects tools/study/runs)
else()
  find_package(spdlog REQUIRED)
  find_package(nlohmann_json REQUIRED)
  find_package(CLI11 REQUIRED)
  find_package(HighFive REQUIRED)
  # It would log the failures that its callers report.
  target_compile_definitions(HighFive::HighFive INTERFACE HIGHFIVE_LOG_LEVEL=100)
  list(APPEND folders drivers config daemon fluorescence tools)
endif()

foreach(folder IN LISTS folders)
  add_subdirectory(${folder})
endforeach()

enable_testing()
add_subdirectory(tests)
