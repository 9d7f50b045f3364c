eit_add_test(settings_test SOURCES settings_test.cpp wells_test.cpp LIBRARIES eit_config)
