#pragma once

#include <string>
#include <string_view>

#include "testwake/base/environment.hpp"
#include "testwake/base/files.hpp"

namespace testwake::report {

enum class Colour { Plain, Green, Yellow, Red, Faint };

// A buffered stream for people. On a terminal it has colour and a status line that stays last.
class Terminal {
 public:
  Terminal(int descriptor, const Environment& environment);
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal();

  bool is_live() const { return live_; }
  // Text as it should be shown: control characters escaped, and coloured where colour is on.
  std::string styled(std::string_view text, Colour colour = Colour::Plain) const;
  // A line of any text.
  void say(std::string_view text, Colour colour = Colour::Plain) { line(styled(text, colour)); }
  // A line that is already styled.
  void line(std::string_view text);
  // A command's output, ending with a newline. A CI runner finds no command in it.
  void log(const ChunkSource& content);
  // These are for GitHub Actions. Elsewhere a group is its title alone, and an annotation nothing.
  void begin_group(std::string_view styled_title);
  void end_group();
  void annotation(std::string_view level, std::string_view title, std::string_view message);
  void status(std::string_view text);
  void flush();

 private:
  void write(std::string_view bytes);

  int descriptor_;
  bool live_;
  bool coloured_;
  bool under_github_actions_;
  bool under_azure_pipelines_;
  bool status_shown_ = false;
  std::string buffer_;
};

}  // namespace testwake::report
