if(TARGET eit_wire)
  eit_add_test(wire_test SOURCES wire_test.cpp LIBRARIES eit_wire)
  add_subdirectory(recording)
endif()
