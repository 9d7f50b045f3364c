#pragma once

// What the HTML reports share.

#include <format>
#include <string>
#include <string_view>

#include "tools/plot/markup.h"

namespace eit {

/// The start of a document that runs no script and loads nothing, up to its heading.
inline std::string format_html_head(std::string_view title) {
  constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 16px/1.45 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem; color: #222 }
img, svg { display: block; max-width: 100%; height: auto; margin: .7rem 0 }
th, td { text-align: left; vertical-align: top; padding: .15rem 1rem .15rem 0 }
td, pre { white-space: pre-wrap; overflow-wrap: anywhere }
th { white-space: nowrap }
</style>
)";
  return std::format("{0}<title>{1}</title>\n<h1>{1}</h1>\n", kHead, escape_markup(title));
}

/// Empty if `text` is. `heading` is markup.
inline std::string format_table_row(std::string_view heading, std::string_view text) {
  return text.empty() ? "" : std::format("<tr><th>{}</th><td>{}</td></tr>\n", heading, escape_markup(text));
}

}  // namespace eit
