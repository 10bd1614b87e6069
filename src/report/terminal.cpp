#include "testwake/report/terminal.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <random>

#include "testwake/base/ci_commands.hpp"

namespace testwake::report {
namespace {

constexpr size_t kBufferSize = 64 * 1024;
constexpr std::string_view kClearLine = "\r\033[K";

size_t width_of(int descriptor) {
  constexpr size_t kUsualWidth = 80;
  winsize size{};
  return ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : kUsualWidth;
}

std::string random_token() {
  std::random_device source;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", source(), source(), source(), source());
}

std::string as_command_data(std::string_view shown) { return text::replace_all(shown, "%", "%25"); }

}  // namespace

Terminal::Terminal(int descriptor, const Environment& environment)
    : descriptor_(descriptor),
      live_(isatty(descriptor) != 0 && environment.get("TERM") != "dumb"),
      coloured_(environment.get("NO_COLOR").empty() &&
                (live_ || environment.is_on("CLICOLOR_FORCE"))),
      under_github_actions_(environment.is_on("GITHUB_ACTIONS")),
      under_azure_pipelines_(environment.is_on("TF_BUILD")) {}

Terminal::~Terminal() {
  write("");
  flush();
}

std::string Terminal::styled(std::string_view text, Colour colour) const {
  constexpr std::array kCodes{"", "32", "33", "1;31", "2"};
  std::string shown = text::printable(text);
  if (under_github_actions_ || under_azure_pipelines_) shown = ci_commands::as_plain_line(shown);
  if (!coloured_ || colour == Colour::Plain) return shown;
  return fmt::format("\033[{}m{}\033[0m", kCodes.at(static_cast<size_t>(colour)), shown);
}

void Terminal::line(std::string_view text) {
  write(text);
  write("\n");
}

void Terminal::log(const ChunkSource& content) {
  // A test's output must not be able to give the runner commands.
  const std::string token = under_github_actions_ ? random_token() : "";
  if (!token.empty()) line("::stop-commands::" + token);
  char last = '\n';
  std::string held;
  content([&](std::string_view chunk) {
    if (!chunk.empty()) last = chunk.back();
    if (!under_azure_pipelines_) return write(chunk);
    // Azure cannot be told to stop obeying, and a marker may span two chunks.
    held = ci_commands::without_markers(held.append(chunk));
    const size_t ready = held.size() - std::min(held.size(), ci_commands::kLongestPartialMarker);
    write(std::string_view(held).substr(0, ready));
    held.erase(0, ready);
  });
  write(held);
  if (last != '\n') write("\n");
  if (!token.empty()) line(fmt::format("::{}::", token));
}

void Terminal::begin_group(std::string_view styled_title) {
  if (!under_github_actions_) return line(styled_title);
  line("::group::" + as_command_data(styled_title));
}

void Terminal::end_group() {
  if (under_github_actions_) line("::endgroup::");
}

void Terminal::annotation(std::string_view level, std::string_view title,
                          std::string_view message) {
  if (!under_github_actions_) return;
  const std::string property = text::replace_all(as_command_data(styled(title)), ":", "%3A");
  line(fmt::format("::{} title={}::{}", level, text::replace_all(property, ",", "%2C"),
                   as_command_data(styled(message))));
}

void Terminal::status(std::string_view text) {
  if (live_) {
    std::string shown = text::printable(text);
    // A line that wrapped could not be cleared. The cut must not split a character.
    size_t cut = std::min(shown.size(), width_of(descriptor_) - 1);
    while (cut > 0 && cut < shown.size() && (shown[cut] & 0xC0) == 0x80) --cut;
    write(styled(shown.substr(0, cut), Colour::Faint));
    status_shown_ = true;
  }
  flush();
}

void Terminal::write(std::string_view bytes) {
  if (std::exchange(status_shown_, false)) buffer_ += kClearLine;
  buffer_ += bytes;
  if (buffer_.size() >= kBufferSize) flush();
}

// A reader that has gone away changes no result, so a failed write is not an error.
void Terminal::flush() {
  files::write_all(descriptor_, buffer_);
  buffer_.clear();
}

}  // namespace testwake::report
