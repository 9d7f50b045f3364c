add_library(eit_estimators STATIC
  admm_mmv.cpp background.cpp compose_image.cpp jacobian_svd.cpp linear.cpp linearization_error.cpp live.cpp resize.cpp
  smooth_prior.cpp
  spheroids/draw_spheres.cpp spheroids/object_fit.cpp spheroids/object_search.cpp spheroids/spectrum_prior.cpp
  spheroids/spheroid_estimator.cpp spheroids/spheroid_tracker.cpp)
target_link_libraries(eit_estimators PUBLIC eit_nn eit_preprocess)

add_library(eit_estimators_torch STATIC direct.cpp paper.cpp)
target_link_libraries(eit_estimators_torch PUBLIC eit_estimators eit_nn_torch)
