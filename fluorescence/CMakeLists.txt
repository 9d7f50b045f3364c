add_library(eit_fluorescence STATIC
  cylinder.cpp diffusion.cpp learned.cpp least_squares.cpp phantom.cpp scores.cpp spectrum.cpp)
target_link_libraries(eit_fluorescence PUBLIC eit_recon)
