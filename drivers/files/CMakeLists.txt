find_package(ZLIB REQUIRED)
find_package(libzip REQUIRED)
find_path(MATIO_INCLUDE_DIR matio.h REQUIRED)
find_library(MATIO_LIBRARY matio REQUIRED)

add_library(eit_files
  array_axes.cpp array_file.cpp electrode_table.cpp frame_vectors.cpp frequency_selection.cpp input.cpp kuopio_input.cpp
  matlab_file.cpp matrix.cpp measurement_pattern.cpp named_table.cpp npy.cpp npz_file.cpp open_input.cpp
  own_sensitivity.cpp pattern_detection.cpp plate_map.cpp plate_wells.cpp recording_input.cpp sciospec_hdf5.cpp
  sciospec_input.cpp sciospec_text.cpp sized_table.cpp table_columns.cpp table_header.cpp text_cell.cpp text_table.cpp
  reference_match.cpp vector_input.cpp vector_pattern.cpp vector_reciprocity.cpp)
target_include_directories(eit_files SYSTEM PRIVATE ${MATIO_INCLUDE_DIR})
target_link_libraries(eit_files PUBLIC eit_protocol
  PRIVATE eit_recording HighFive::HighFive libzip::zip ${MATIO_LIBRARY} ZLIB::ZLIB)
