if(bundle)
  add_library(catch_main STATIC ${PROJECT_SOURCE_DIR}/third_party/catch2/main.cpp)
  target_include_directories(catch_main SYSTEM PUBLIC ${PROJECT_SOURCE_DIR}/third_party)
  add_library(Catch2::Catch2WithMain ALIAS catch_main)
  set(folders recon tools/study/runs)
else()
  find_package(Catch2 3 REQUIRED)
endif()

# A Catch2 program, run by ctest as one test. Exit status 4 means that all its cases were skipped.
function(eit_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} Catch2::Catch2WithMain)
  # Tests spend their time in the code under test, so compile them quickly.
  target_compile_options(${name} PRIVATE -O1)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 4)
endfunction()

foreach(folder IN LISTS folders)
  add_subdirectory(${folder})
endforeach()
