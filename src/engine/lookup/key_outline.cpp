#include "key_outline.hpp"

#include <fmt/core.h>

#include "keys.hpp"

namespace testwake::engine {
namespace {

// With whole digests of the other parts, a key would come down to a digest of the variables.
std::string mark_of(const Digest& digest) {
  constexpr size_t kHexDigits = 4;
  return Hasher().field("outline").field(digest.raw()).finish().hex().substr(0, kHexDigits);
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
std::string unmarked_difference(const cache::KeyOutline& own, const Fingerprint& fingerprint) {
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

}  // namespace

cache::KeyOutline outline_of(const Fingerprint& fingerprint, const NamedDigests& variables) {
  cache::KeyOutline outline{.variables = names_of(variables),
                            .all_but_files = mark_of(key_without_reads(Basis::Reads, fingerprint))};
  for (const auto& [part, digest] : fingerprint.parts) {
    if (part != kProducerInputsPart)
      outline.parts[part] = may_hold_secret(part, digest) ? "" : mark_of(digest);
  }
  return outline;
}

OutlineDifferences differences_from(const cache::KeyOutline& theirs, const Fingerprint& fingerprint,
                                    const NamedDigests& variables) {
  const cache::KeyOutline own = outline_of(fingerprint, variables);
  decltype(own.parts) differing;
  std::set_symmetric_difference(own.parts.begin(), own.parts.end(), theirs.parts.begin(),
                                theirs.parts.end(), std::inserter(differing, differing.end()));
  if (differing.contains(std::string(kVersionPart))) return {.others = {std::string(kVersionPart)}};
  OutlineDifferences found{.in_files = differing.erase(std::string(kFilesPart)) > 0};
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
