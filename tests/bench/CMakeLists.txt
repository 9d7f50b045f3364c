add_library(avx2_only MODULE avx2_only.cpp)
target_link_libraries(avx2_only PRIVATE hwy::hwy)
