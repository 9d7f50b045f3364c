eit_add_test(files_test SOURCES matrix_test.cpp sciospec_input_test.cpp table_layout_test.cpp vector_input_test.cpp
  LIBRARIES eit_files)

# libFuzzer comes with Clang alone, so this compiles the readers anew, whatever the project's compiler is.
option(EITD_FUZZ "Add the target fuzz_readers, which needs clang" OFF)
if(EITD_FUZZ)
  find_package(ZLIB REQUIRED)
  find_package(libzip REQUIRED)
  find_program(CLANG clang REQUIRED)
  get_target_property(readers eit_files SOURCES)
  list(FILTER readers EXCLUDE REGEX "open_input|recording_input|sciospec_hdf5|spectra")
  list(TRANSFORM readers PREPEND ${PROJECT_SOURCE_DIR}/drivers/files/)
  add_custom_target(fuzz_readers
    COMMAND ${CLANG} --driver-mode=g++ -std=c++23 -O1 -g1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
            -D_GLIBCXX_ASSERTIONS -I${PROJECT_SOURCE_DIR} -isystem ${MATIO_INCLUDE_DIR}
            ${CMAKE_CURRENT_SOURCE_DIR}/fuzz_readers.cpp ${readers} ${MATIO_LIBRARY} $<TARGET_FILE:ZLIB::ZLIB>
            $<TARGET_FILE:libzip::zip> -Wl,-rpath,${EITD_ENV}/lib
            -o ${PROJECT_BINARY_DIR}/tests/fuzz_readers)
endif()
