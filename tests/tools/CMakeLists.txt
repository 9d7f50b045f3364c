eit_add_test(emulator_test SOURCES emulator/culture_test.cpp emulator/plate_test.cpp emulator/sciospec_unit_test.cpp
  simulation/time_course_test.cpp LIBRARIES eit_emulator)
eit_add_test(eitctl_test SOURCES eitctl/picture_test.cpp eitctl/time_text_test.cpp LIBRARIES eit_client)
add_subdirectory(eitlab)
add_subdirectory(export)
add_subdirectory(study/runs)
eit_add_test(study_tools_test SOURCES plot/line_plot_test.cpp study/scene_file_test.cpp LIBRARIES eit_plot eit_scene_file)
target_compile_definitions(study_tools_test PRIVATE EITD_SCENES="${PROJECT_SOURCE_DIR}/config/scenes")
