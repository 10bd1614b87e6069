#include "testwake/fingerprint/secrets.hpp"

#include <mutex>
#include <optional>

#include "secret_search.hpp"
#include "secret_spellings.hpp"
#include "secret_values.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::fingerprint {
namespace {

constexpr std::string_view kMask = "***";
constexpr size_t kWindowBytes = 64U << 10U;

void find_url_passwords(std::string_view text, std::vector<TextSpan>& found) {
  static const Pattern url_password(R"(://[^\s/:@]*:([^\s/]+|\d*[^\s\d/][^\s@]*)@)");
  if (!text::has(text, "://")) return;
  for (const auto& match : url_password.all(text)) {
    const auto start = static_cast<size_t>(match[1].data() - text.data());
    found.push_back({start, start + match[1].size()});
  }
}

// The part of the text in `shown`. A span that began before it has had its mask.
std::string with_masks(std::string_view text, TextSpan shown, std::vector<TextSpan> spans) {
  std::ranges::sort(spans);
  std::string masked;
  size_t done = shown.start;
  for (const auto& [start, end] : spans) {
    if (start >= shown.end) break;
    if (start >= done) masked.append(text.substr(done, start - done)).append(kMask);
    done = std::max(done, end);
  }
  if (done < shown.end) masked.append(text.substr(done, shown.end - done));
  return masked;
}

}  // namespace

// The indexes are made on first use, since most masks are added to and many are never used.
class SecretMask::Finders {
 public:
  explicit Finders(Strings secrets) : secrets_(std::move(secrets)) {
    sort_unique(secrets_);
    for (const auto& secret : secrets_) longest_ = std::max(longest_, secret.size());
  }

  const Strings& secrets() const { return secrets_; }
  size_t longest() const { return longest_; }

  const WholeFinder& plain() const {
    std::call_once(plain_made_, [&] { plain_ = std::make_unique<WholeFinder>(secrets_); });
    return *plain_;
  }

  std::vector<TextSpan> spans_in(std::string_view text) const {
    std::call_once(others_made_, [&] {
      Strings spellings = secrets_;
      for (const auto& secret : secrets_) {
        for (auto& each : escaped_spellings(secret)) spellings.push_back(std::move(each));
      }
      spelled_ = std::make_unique<WholeFinder>(std::move(spellings));
      pieces_ = std::make_unique<PieceFinder>(secrets_);
    });
    std::vector<TextSpan> spans;
    spelled_->find(text, spans);
    pieces_->find(text, spans);
    find_url_passwords(text, spans);
    return spans;
  }

 private:
  Strings secrets_;
  size_t longest_ = 0;
  mutable std::once_flag plain_made_;
  mutable std::once_flag others_made_;
  mutable std::unique_ptr<WholeFinder> plain_;
  mutable std::unique_ptr<WholeFinder> spelled_;
  mutable std::unique_ptr<PieceFinder> pieces_;
};

SecretMask::SecretMask() : finders_(std::make_shared<Finders>(Strings())) {}

void SecretMask::add(Strings values) {
  const Strings& known = finders_->secrets();
  std::erase_if(values,
                [&](const auto& value) { return std::ranges::binary_search(known, value); });
  if (values.empty()) return;
  values.insert(values.end(), known.begin(), known.end());
  finders_ = std::make_shared<Finders>(std::move(values));
}

void SecretMask::add_environment(const Environment& environment) { add(secrets_in(environment)); }

void SecretMask::add_env_file(std::string_view content) { add(secrets_in_env_file(content)); }

std::string SecretMask::hide(std::string text) const {
  auto spans = finders_->spans_in(text);
  return spans.empty() ? std::move(text) : with_masks(text, {0, text.size()}, std::move(spans));
}

bool SecretMask::is_in(const ChunkSource& bytes) const {
  if (finders_->secrets().empty()) return false;
  const WholeFinder& finder = finders_->plain();
  const size_t overlap = finders_->longest();
  std::vector<TextSpan> found;
  // The bytes around the border between two chunks.
  std::string seam;
  bytes([&](std::string_view chunk) {
    if (!found.empty()) return;
    seam += chunk.substr(0, overlap);
    finder.find(seam, found);
    if (chunk.size() > overlap) {
      finder.find(chunk, found);
      seam = chunk.substr(chunk.size() - overlap);
    }
    seam.erase(0, seam.size() - std::min(seam.size(), overlap));
  });
  return !found.empty();
}

// Each window is searched with a margin on both sides, so a secret on its border is seen whole.
ChunkSource SecretMask::over(ChunkSource log) const {
  return [log = std::move(log), finders = finders_](const ChunkSink& sink) {
    const size_t margin = 6 * finders->longest() + 2048;
    const size_t full = std::max(kWindowBytes, 8 * margin);
    std::string window;
    size_t shown = 0;
    const auto show_up_to = [&](size_t end) {
      sink(with_masks(window, {shown, end}, finders->spans_in(window)));
    };
    log([&](std::string_view chunk) {
      while (!chunk.empty()) {
        const auto taken = chunk.substr(0, full - window.size());
        window += taken;
        chunk.remove_prefix(taken.size());
        if (window.size() < full) return;
        // At a line's end if one is near, for readers that look for a text within each chunk.
        const size_t line = std::string_view(window).substr(full - 2 * margin, margin).rfind('\n');
        const size_t end =
            line == std::string_view::npos ? full - margin : full - 2 * margin + line + 1;
        show_up_to(end);
        window.erase(0, end - margin);
        shown = margin;
      }
    });
    show_up_to(window.size());
  };
}

}  // namespace testwake::fingerprint
