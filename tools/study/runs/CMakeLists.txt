add_library(eit_study STATIC case.cpp paper_cases.cpp plan.cpp results.cpp runner.cpp)
target_link_libraries(eit_study PUBLIC eit_recon)
set_source_files_properties(plan.cpp PROPERTIES COMPILE_DEFINITIONS EITD_VERSION="${PROJECT_VERSION}")
