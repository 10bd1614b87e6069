#include "page.hpp"

#include <fmt/format.h>
#include <openssl/evp.h>

#include <array>

#include "testwake/base/digest.hpp"
#include "testwake/formats/documents.hpp"

namespace testwake::report {
namespace {

constexpr std::pair<std::string_view, std::string_view> kPageFiles[] = {
#include "page.inc"
};

// Each after those that it imports.
constexpr std::array kPageModules{"data.mjs",    "dom.mjs",      "logs.mjs",     "scope.mjs",
                                  "layout.mjs",  "graph.mjs",    "spread.mjs",   "changes.mjs",
                                  "details.mjs", "timeline.mjs", "overview.mjs", "main.mjs"};

std::string_view page_file(std::string_view name) {
  for (const auto& [path, content] : kPageFiles) {
    if (path == name) return content;
  }
  return {};
}

// An inline module cannot import another, so they are joined, and share one scope.
std::string page_script() {
  std::string script;
  for (const char* name : kPageModules) {
    bool is_import = false;
    for (const auto line : text::lines(page_file(name))) {
      is_import = is_import || line.starts_with("import ");
      if (!is_import) script.append(line) += '\n';
      if (line.ends_with(';')) is_import = false;
    }
  }
  return script;
}

// How a Content-Security-Policy names an inline script or style.
std::string policy_source(std::string_view content) {
  const Digest digest = Digest::of(content);
  const std::vector<unsigned char> raw(digest.raw().begin(), digest.raw().end());
  std::array<unsigned char, 64> encoded{};
  const int size = EVP_EncodeBlock(encoded.data(), raw.data(), static_cast<int>(raw.size()));
  return fmt::format("'sha256-{}'", std::string(encoded.begin(), encoded.begin() + size));
}

}  // namespace

std::string page_showing(const formats::Node& data) {
  const std::string script = page_script();
  const std::string style = std::string(page_file("style.css")).append(page_file("drawings.css"));
  // Without `<`, nothing can end the element or open a comment in it.
  const std::string json = text::replace_all(formats::write_json(data), "<", "\\u003c");
  return fmt::format(fmt::runtime(page_file("index.html")), fmt::arg("script", script),
                     fmt::arg("script_source", policy_source(script)), fmt::arg("style", style),
                     fmt::arg("style_source", policy_source(style)), fmt::arg("data", json));
}

}  // namespace testwake::report
