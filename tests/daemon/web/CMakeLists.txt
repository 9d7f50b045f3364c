eit_add_test(web_test SOURCES history_test.cpp history_updates_test.cpp web_section_test.cpp
  LIBRARIES eit_history eit_recording nlohmann_json::nlohmann_json Threads::Threads)
