# EITD_SANITIZE is a value for -fsanitize. The tests' preloaded shims are in C, and stay as they are.
set(EITD_SANITIZE "" CACHE STRING "address,undefined or thread")
if(EITD_SANITIZE)
  set(flags -fsanitize=${EITD_SANITIZE} -fno-sanitize-recover=all)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${flags};-O1;-g1>")
  add_link_options("$<$<LINK_LANGUAGE:CXX>:${flags}>")
  # Instrumented code draws false warnings from GCC.
  set(CMAKE_COMPILE_WARNING_AS_ERROR OFF)
endif()
