# Usage: cmake -DSOURCE_DIR=... -DVERSION=... -DOUTPUT=... -P WriteVersion.cmake
# OUTPUT changes only when the commit does. --git-dir keeps git from finding a repository around an unpacked archive.
execute_process(
  COMMAND git --git-dir=.git describe --always --dirty=-modified --abbrev=12 --exclude=*
  WORKING_DIRECTORY ${SOURCE_DIR} OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if("${commit}" STREQUAL "")
  set(commit unknown)
endif()
file(CONFIGURE OUTPUT ${OUTPUT} CONTENT "#include \"protocol/util/version.h\"
std::string_view eit::describe_software() { return \"eitd ${VERSION} (commit ${commit})\"; }
")
