foreach(directory math forward preprocess nn estimators analysis)
  add_subdirectory(${directory})
endforeach()

# Runs any estimator that it is given, and links without LibTorch.
add_library(eit_pipeline STATIC failover_estimator.cpp imager.cpp pipeline.cpp)
target_link_libraries(eit_pipeline PUBLIC eit_analysis eit_cache eit_estimators)

# Adds the choice among all estimators and devices.
add_library(eit_recon STATIC registry.cpp)
target_link_libraries(eit_recon PUBLIC eit_estimators_torch eit_pipeline)
