add_library(eit_defects STATIC injection.cpp)
target_link_libraries(eit_defects PUBLIC eit_forward)
