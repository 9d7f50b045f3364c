add_library(eit_forward STATIC
  cache.cpp
  contact.cpp
  deformation.cpp
  electrode_model.cpp
  elements.cpp
  ellipsoid.cpp
  field_table.cpp
  forward_operator.cpp
  four_terminal.cpp
  krylov.cpp
  mesh.cpp
  pixel_model.cpp
  realistic_well.cpp
  resample.cpp
  schur.cpp
  simulator.cpp
  well_model.cpp)
target_link_libraries(eit_forward PUBLIC eit_math eit_protocol)
