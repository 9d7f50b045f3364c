add_library(eit_analysis STATIC blobs.cpp cover.cpp dose_response.cpp follower.cpp growth.cpp least_squares.cpp
  logistic_fit.cpp scores.cpp statistics.cpp tracker.cpp verdict.cpp)
# Optimising Eigen's solver takes long, and its problems here have two parameters.
set_source_files_properties(least_squares.cpp PROPERTIES COMPILE_OPTIONS -Og)
target_link_libraries(eit_analysis PUBLIC eit_protocol PRIVATE Eigen3::Eigen)
