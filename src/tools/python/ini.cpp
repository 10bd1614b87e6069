#include "ini.hpp"

#include "testwake/base/text.hpp"

namespace testwake::tools::python {

std::map<std::string, Setting> read_ini(std::string_view content) {
  std::map<std::string, Setting> settings;
  std::string section;
  Setting* open = nullptr;
  int number = 0;
  for (const auto written : text::lines(content)) {
    ++number;
    const auto line = text::trim(written.substr(0, written.find(" #")));
    if (line.empty() || line.starts_with('#') || line.starts_with(';')) continue;
    const size_t equals = line.find_first_of("=:");
    if (open != nullptr && (written.starts_with(' ') || written.starts_with('\t'))) {
      open->value.append("\n").append(line);
    } else if (line.starts_with('[')) {
      section = std::string(line.substr(1, line.find(']') - 1)) + "/";
      settings.try_emplace(section);
      open = nullptr;
    } else if (equals != std::string_view::npos) {
      open = &settings[section + std::string(text::trim(line.substr(0, equals)))];
      *open = {std::string(text::trim(line.substr(equals + 1))), number};
    }
  }
  return settings;
}

}  // namespace testwake::tools::python
