add_library(eit_learn STATIC direct_examples.cpp fmt.cpp fmt_files.cpp fmt_setup.cpp train_direct.cpp training.cpp)
target_link_libraries(eit_learn PUBLIC eit_fluorescence PRIVATE eit_config eit_drivers eit_durable eit_files eit_lab eit_recording eit_wire HighFive::HighFive)

target_sources(eitlab PRIVATE command.cpp)
target_link_libraries(eitlab PRIVATE eit_learn)
