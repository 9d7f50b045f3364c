find_package(HDF5 REQUIRED COMPONENTS C HL)
find_package(ZLIB REQUIRED)

add_library(eit_recording
  description.cpp dimension_scales.cpp experiment_list.cpp hdf5_driver.cpp journaled_file.cpp marks.cpp
  missing_files.cpp plate_directory.cpp reader.cpp recording_axes.cpp recording_file.cpp reimaged.cpp tables.cpp
  writer.cpp)
target_link_libraries(eit_recording PUBLIC eit_protocol PRIVATE eit_durable eit_version HighFive::HighFive
  hdf5::hdf5_hl nlohmann_json::nlohmann_json ZLIB::ZLIB)
