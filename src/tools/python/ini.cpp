#include "ini.hpp"

#include "testwake/base/text.hpp"

namespace testwake::tools::python {

std::map<std::string, Setting> read_ini(std::string_view content) {
  std::map<std::string, Setting> settings;
  std::string section;
  Setting* open = nullptr;
  size_t key_indent = 0;
  int number = 0;
  for (const auto written : text::lines(content)) {
    ++number;
    const auto line = text::trim(written.substr(0, written.find(" #")));
    if (line.empty() || line.starts_with('#') || line.starts_with(';')) continue;
    const size_t equals = line.find_first_of("=:");
    const size_t indent = written.find_first_not_of(" \t");
    if (open != nullptr && indent > key_indent) {
      open->value.append("\n").append(line);
    } else if (line.starts_with('[')) {
      section = std::string(line.substr(1, line.find(']') - 1)) + "/";
      settings.try_emplace(section);
      open = nullptr;
    } else if (equals != std::string_view::npos) {
      open = &settings[section + std::string(text::trim(line.substr(0, equals)))];
      *open = {std::string(text::trim(line.substr(equals + 1))), number};
      key_indent = indent;
    }
  }
  return settings;
}

}  // namespace testwake::tools::python
