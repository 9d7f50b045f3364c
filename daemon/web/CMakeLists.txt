find_package(httplib REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(prometheus-cpp REQUIRED)
# `npm install` brings it.
find_path(UPLOT_DIR uPlot.esm.js REQUIRED NO_DEFAULT_PATH
  PATHS ${PROJECT_SOURCE_DIR} ${EITD_ENV}/.. PATH_SUFFIXES node_modules/uplot/dist)

file(GLOB page CONFIGURE_DEPENDS page/*.html page/*.css page/*.js page/*.svg)
list(APPEND page ${UPLOT_DIR}/uPlot.esm.js ${UPLOT_DIR}/uPlot.min.css)
add_custom_command(OUTPUT assets.cpp VERBATIM DEPENDS embed.cmake ${page}
  COMMAND ${CMAKE_COMMAND} "-DFILES=${page}" -DOUTPUT=assets.cpp -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake)
set_source_files_properties(assets.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON) # The linter runs before it is made.

add_library(eit_web assets.cpp connections.cpp credentials.cpp electrode_check.cpp exporter.cpp local_user.cpp
  metrics.cpp server.cpp)
target_link_libraries(eit_web
  PUBLIC eit_config
  PRIVATE eit_child eit_remote eit_wire httplib::httplib nlohmann_json::nlohmann_json OpenSSL::SSL prometheus-cpp::core
          spdlog::spdlog anl) # httplib needs anl, but does not say so.
