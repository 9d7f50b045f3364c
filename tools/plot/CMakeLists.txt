add_library(eit_plot line_plot.cpp markup.cpp)
