// Paths as sources and scripts spell them.
#pragma once

#include <optional>

#include "mention.hpp"

namespace testwake::sources {

struct SpelledPath {
  Kind kind = Kind::BasedPath;
  // With `*` for each computed part. Empty if nothing is known of it.
  std::string text;
  // It was put together as a path, so even a plain name in it is one.
  bool joined = false;
};

// Turns interpolations into `*`. One that stands first makes it a BasedPath. Nothing for prose.
std::optional<SpelledPath> read_spelled_path(std::string_view literal);

// Whether a normalised path is nothing but steps up.
bool only_climbs(std::string_view normal);

// Adds it if it has the shape of a file's path.
void add_file_name(std::string_view written, Use use, int line, MentionWriter& out);

// Normalises it and adds it, unless it is absolute, a mere name, or says nothing of where it leads.
void add_path(const SpelledPath& spelled, Use use, int line, MentionWriter& out);

}  // namespace testwake::sources
