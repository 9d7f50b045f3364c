# Writes OUTPUT, which defines find_asset (assets.h) for FILES.
foreach(file IN LISTS FILES)
  file(READ ${file} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${hex}")
  cmake_path(GET file FILENAME name)
  string(APPEND cases "  if (name == \"${name}\") return \"${bytes}\"sv;\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"daemon/web/assets.h\"
std::optional<std::string_view> eit::web::find_asset(std::string_view name) {
  using namespace std::string_view_literals;
${cases}  return {};
}
")
