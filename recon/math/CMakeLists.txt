add_library(eit_math STATIC dense.cpp parallel.cpp svd.cpp symmetric.cpp)
target_link_libraries(eit_math PUBLIC Eigen3::Eigen Threads::Threads PRIVATE hwy::hwy)
# Highway includes this file again for each instruction set.
set_source_files_properties(dense.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
