# The static libraries that the extension module links. Without interposition they are optimised as in an executable.
foreach(library analysis cache config durable estimators files forward math nn pipeline preprocess recording
    spectra_codec version)
  set_target_properties(eit_${library} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(eit_${library} PRIVATE -fno-semantic-interposition)
endforeach()

# BUILD/python is a directory for PYTHONPATH.
set(package_directory ${PROJECT_BINARY_DIR}/python/eitd)
file(MAKE_DIRECTORY ${package_directory})
file(GLOB package_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/eitd eitd/*.py*)
foreach(name IN LISTS package_files ITEMS py.typed)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/eitd/${name} ${package_directory}/${name} SYMBOLIC)
endforeach()

# The module is for the CPU alone, and Python cannot load an instrumented one.
if(TARGET torch_cuda OR EITD_SANITIZE)
  return()
endif()

set(Python_ROOT_DIR ${EITD_ENV})
set(Python_FIND_VIRTUALENV STANDARD)
find_package(Python 3.12 REQUIRED COMPONENTS Interpreter Development.Module Development.SABIModule)
find_package(nanobind 2.12 CONFIG REQUIRED HINTS ${Python_SITELIB}/nanobind/cmake)

nanobind_add_module(eit_python STABLE_ABI NB_SUPPRESS_WARNINGS NOMINSIZE NB_DOMAIN eitd
  binding/convert.cpp binding/forward_model.cpp binding/input.cpp binding/module.cpp binding/pipeline.cpp
  binding/problem_probe.cpp binding/recording.cpp ../eitlab/relative_changes.cpp)
set_target_properties(eit_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package_directory})
target_compile_definitions(eit_python PRIVATE EITD_VERSION="${PROJECT_VERSION}")
target_link_libraries(eit_python PRIVATE eit_config eit_files eit_pipeline eit_recording nlohmann_json::nlohmann_json)
# A private C++ library, since the process may have loaded an older one.
target_link_options(eit_python PRIVATE -static-libstdc++ LINKER:--exclude-libs,ALL,--as-needed)

# nanobind's own one-file build, which unlike a unity file is not linted.
set_target_properties(nanobind-static-abi3 PROPERTIES SOURCES ${NB_DIR}/src/nb_combined.cpp UNITY_BUILD OFF)
# The time is spent in the libraries, so compile the glue quickly.
foreach(target eit_python nanobind-static-abi3)
  target_compile_options(${target} PRIVATE -Og)
endforeach()
