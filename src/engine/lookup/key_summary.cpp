#include "key_summary.hpp"

#include <fmt/format.h>

#include "keys.hpp"

namespace testwake::engine {
namespace {

// With whole digests of the other parts, a key would come down to a digest of the variables.
std::string mark_of(const Digest& digest) {
  constexpr size_t kHexDigits = 4;
  return Hasher().field("summary").field(digest.raw()).finish().hex().substr(0, kHexDigits);
}

// A guess at a secret could be checked against a digest of such a part.
bool may_hold_secret(std::string_view part, const Digest& digest) {
  if (part == kArgumentsPart) return digest != Hasher().finish();
  return part.starts_with(kEnvFilePart) ||
         text::is_one_of(part, {kVariablesPart, kEnvFilesPart, kIgnoredInputsPart, kUnlistedPart});
}

template <typename Map>
Strings names_of(const Map& map) {
  Strings names;
  names.reserve(map.size());
  for (const auto& each : map) names.push_back(each.first);
  return names;
}

// For a key that differs although all that has a mark is the same.
std::string unmarked_difference(const cache::KeySummary& own, const Fingerprint& fingerprint) {
  constexpr size_t kMostNamed = 5;
  Strings causes{"the value of a variable"};
  if (!fingerprint.named_variables.empty()) {
    causes.front() +=
        fmt::format(" (its command or inputs name {})",
                    text::summarize(names_of(fingerprint.named_variables), kMostNamed));
  } else if (own.variables.size() <= kMostNamed) {
    causes.front() += fmt::format(" ({})", text::join(own.variables, ", "));
  }
  if (own.variables.empty()) causes.clear();
  for (const auto& [part, mark] : own.parts) {
    if (mark.empty() && part != kVariablesPart) causes.push_back(part);
  }
  return text::join(causes, " or ");
}

constexpr std::string_view kReadsPrefix = "what it reads ";

std::string part_of(const Read& read) {
  using Kind = Read::Kind;
  const bool is_installed = read.kind == Kind::InstalledFiles || read.kind == Kind::Installation;
  const std::string_view place = is_installed                      ? "of the installed packages"
                                 : read.kind == Kind::OutsideFiles ? "outside the repository"
                                 : read.kind == Kind::Program      ? "of programs"
                                 : read.kind == Kind::Git          ? "of git's data"
                                 : read.kind == Kind::Derived      ? "in build folders"
                                                                   : "beyond its inputs";
  return fmt::format("{}{}", kReadsPrefix, place);
}

Digest key_without_files(Fingerprint fingerprint) {
  for (const auto part : {kFilesPart, kProducerInputsPart})
    fingerprint.parts.erase(std::string(part));
  return digest_of(fingerprint.parts);
}

}  // namespace

cache::KeySummary summary_of(const Fingerprint& fingerprint, const NamedDigests& variables,
                             const std::vector<SeenRead>& reads) {
  cache::KeySummary summary{.variables = names_of(variables),
                            .all_but_files = mark_of(key_without_files(fingerprint))};
  std::map<std::string, std::vector<SeenRead>> by_part;
  for (const auto& seen : reads) by_part[part_of(seen.read)].push_back(seen);
  for (const auto& [part, each] : by_part)
    summary.parts[part] = mark_of(key_with_reads(Basis::Inputs, fingerprint, each));
  for (const auto& [part, digest] : fingerprint.parts) {
    if (part != kProducerInputsPart)
      summary.parts[part] = may_hold_secret(part, digest) ? "" : mark_of(digest);
  }
  return summary;
}

SummaryDifferences differences_from(const cache::KeySummary& theirs, const Fingerprint& fingerprint,
                                    const NamedDigests& variables,
                                    const std::vector<SeenRead>& reads) {
  const cache::KeySummary own = summary_of(fingerprint, variables, reads);
  decltype(own.parts) differing;
  std::set_symmetric_difference(own.parts.begin(), own.parts.end(), theirs.parts.begin(),
                                theirs.parts.end(), std::inserter(differing, differing.end()));
  // The marks of reads hold the rest of the key, so they tell something only where that is the
  // same.
  const auto is_of_reads = [](const auto& part) { return part.first.starts_with(kReadsPrefix); };
  if (reads.empty() || own.all_but_files != theirs.all_but_files ||
      !std::ranges::all_of(differing, is_of_reads))
    std::erase_if(differing, is_of_reads);
  if (differing.contains(std::string(kVersionPart))) return {.others = {std::string(kVersionPart)}};
  SummaryDifferences found{.in_files = differing.erase(std::string(kFilesPart)) > 0};
  found.others = names_of(differing);
  for (const auto& name : own.variables) {
    if (!contains(theirs.variables, name))
      found.others.push_back(fmt::format("variable {} (only in this key)", name));
  }
  for (const auto& name : theirs.variables) {
    if (!contains(own.variables, name))
      found.others.push_back(fmt::format("variable {} (only in that key)", name));
  }
  if (found.others.empty() && own.all_but_files != theirs.all_but_files)
    found.others.push_back(unmarked_difference(own, fingerprint));
  return found;
}

}  // namespace testwake::engine
