add_library(eit_preprocess STATIC
  channel_gains.cpp
  data_subspace.cpp
  drift_statistics.cpp
  geometry_fit.cpp
  measurement_gains.cpp
  noise_model.cpp
  noise_shape.cpp
  preprocessor.cpp
  reference.cpp
  wall_error.cpp
  well_statistics.cpp
  health/baseline.cpp
  health/channels.cpp
  health/diagnosis.cpp
  health/expectation.cpp
  health/fault_debouncer.cpp
  health/inspection.cpp
  health/inspector.cpp
  health/noisy_pairs.cpp
  health/reciprocity.cpp
  health/survey.cpp
  health/wiring.cpp)
target_link_libraries(eit_preprocess PUBLIC eit_forward)
