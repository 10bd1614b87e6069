#include "unit_attachments.hpp"

#include <fmt/format.h>

#include <cctype>

#include "testwake/base/error.hpp"
#include "testwake/base/log.hpp"
#include "testwake/cache/packing.hpp"
#include "testwake/engine/secrets.hpp"

namespace testwake::engine {
namespace {

constexpr size_t kLargestAttachment = 256U << 20U;

// A checkout at /app is not named by "src/app/main.js", nor by "<root>/app/main.js".
bool names_folder(std::string_view bytes, const std::string& folder) {
  const std::string start = folder + '/';
  for (size_t at = bytes.find(start); at != std::string_view::npos; at = bytes.find(start, ++at)) {
    const auto before = static_cast<unsigned char>(at == 0 ? ' ' : bytes[at - 1]);
    if (std::isalnum(before) == 0 && before != '>' && before != '.' && before != '_') return true;
  }
  return false;
}

}  // namespace

void UnitAttachments::hand_out(const UnitPlan& plan, const std::string& folder,
                               tools::UnitJob& job) const {
  for (const auto& [unit, name] : plan.attachments) {
    const auto blob = session_.outputs->read_whole(name);
    const auto bytes = blob ? cache::unpacked(*blob, kLargestAttachment) : std::nullopt;
    if (!bytes) {
      std::erase(job.reused, unit);
      std::erase(job.undecided, unit);
      std::erase(job.reused_files, plan.find(unit)->file);
      job.attachments.erase(unit);
      continue;
    }
    const std::string& file = job.attachments[unit] = path::join("reused", name.hex());
    files::write_atomically(path::join(folder, file), *bytes);
  }
}

std::optional<Digest> UnitAttachments::keep(const std::string& file) {
  if (!session_.outputs) return std::nullopt;
  try {
    const auto stamp = files::stamp(file);
    const auto bytes =
        stamp && stamp->size <= kLargestAttachment ? files::read(file) : std::nullopt;
    if (!bytes) throw Error("it is missing or too large");
    if (names_folder(*bytes, session_.place.checkout.top)) throw Error("it names the checkout");
    if (!secrets_) secrets_ = find_secrets(session_);
    if (secrets_->is_in(one_chunk(*bytes))) throw Error("it holds a secret");
    const std::string blob = cache::packed(*bytes);
    const Digest name = Digest::of(blob);
    session_.outputs->add(name, one_chunk(blob));
    return name;
  } catch (const Error& error) {
    log::debug(fmt::format("the attachment {} is not kept: {}", file, error.what()));
    return std::nullopt;
  }
}

}  // namespace testwake::engine
