#include "keys.hpp"

namespace testwake::engine {

Digest key_without_reads(Basis basis, const Fingerprint& fingerprint) {
  if (basis == Basis::Inputs) return fingerprint.key;
  if (basis == Basis::Outputs) return fingerprint.own_key;
  NamedDigests rest = fingerprint.parts;
  for (const auto part : {kFilesPart, kProducerInputsPart}) rest.erase(std::string(part));
  rest[std::string(kVariablesPart)] = fingerprint.variables_for_reuse;
  return Hasher()
      .field("reuse")
      .field(digest_of(rest).raw())
      .field(fingerprint.declared_by_hand.raw())
      .finish();
}

Digest key_with_reads(Basis basis, const Fingerprint& fingerprint,
                      const std::vector<SeenRead>& reads) {
  std::string joined(key_without_reads(basis, fingerprint).raw());
  for (const auto& [read, state, age] : reads) {
    if (read.kind == Read::Kind::Installation) joined += fingerprint.installed.raw();
    joined.append(read.path).append(
        {'\0', static_cast<char>(read.kind), static_cast<char>(state.raw().size())});
    joined += state.raw();
  }
  return Digest::of(joined);
}

const ReadSet& reads_of_untraced() {
  static const ReadSet reads{{"", Read::Kind::Installation}};
  return reads;
}

Digest key_in_checkout(const Digest& key, std::string_view top) {
  return Hasher().field(key.raw()).field(top).finish();
}

Digest command_key(const Session& session, const Action& action) {
  return digest_of(command_parts(session, action));
}

ActionId id_on(Basis basis, ActionId action) {
  action.task += basis == Basis::Outputs ? "\nafter its producers" : "\non its reads";
  return action;
}

bool covers(const ReadSet& reads, const Read& read) {
  // Each run has lists of its own.
  return read.kind == Read::Kind::Output || read.is_list() ||
         std::binary_search(reads.begin(), reads.end(), read) ||
         (read.kind == Read::Kind::Presence &&
          std::binary_search(reads.begin(), reads.end(), Read{read.path, Read::Kind::Content}));
}

Strings parts_that_differ(const cache::LastRun& last, const Fingerprint& now) {
  NamedDigests parts = now.parts;
  if (last.parts.contains(kInstalledPart)) parts[std::string(kInstalledPart)] = now.installed;
  return differing_names(last.parts, parts);
}

Strings differing_names(const NamedDigests& one, const NamedDigests& other) {
  Strings names;
  for (const auto& [name, digest] : one) {
    const auto found = other.find(name);
    if (found == other.end() || found->second != digest) names.push_back(name);
  }
  for (const auto& [name, digest] : other) {
    if (!one.contains(name)) names.push_back(name);
  }
  sort_unique(names);
  return names;
}

}  // namespace testwake::engine
