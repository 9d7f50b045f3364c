# Value types are headers alone, so that recon/ builds with no other library.
add_library(eit_protocol INTERFACE)
add_library(eit_cache STATIC util/directory_cache.cpp)

if(NOT bundle)
  add_library(eit_durable util/durable.cpp)
  add_library(eit_stop_signal util/stop_signal.cpp)
  add_library(eit_wire wire/wire.cpp wire/wire_raw.cpp)
  target_link_libraries(eit_wire PUBLIC eit_protocol PRIVATE nlohmann_json::nlohmann_json)
  set(version_source ${CMAKE_CURRENT_BINARY_DIR}/version.cpp)
  add_custom_target(write_version BYPRODUCTS ${version_source} VERBATIM
    COMMAND ${CMAKE_COMMAND} -DSOURCE_DIR=${PROJECT_SOURCE_DIR} -DVERSION=${PROJECT_VERSION} -DOUTPUT=${version_source}
      -P ${PROJECT_SOURCE_DIR}/cmake/WriteVersion.cmake)
  add_library(eit_version ${version_source})
  # Lint reads the unity files, and may run before this source is generated.
  set_target_properties(eit_version PROPERTIES UNITY_BUILD OFF)
  add_subdirectory(recording)
endif()
