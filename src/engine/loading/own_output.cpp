#include "own_output.hpp"

#include "testwake/base/codec.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/platform.hpp"

namespace testwake::engine {
namespace {

constexpr std::string_view kStateName = "output";
// Records of path and stamp.
constexpr std::string_view kFormat = "testwake output 1";

// The place that a path has, or will have once it is made.
std::string real_place(const std::string& place) {
  if (auto real = files::real_path(place)) return *real;
  if (place.empty() || place == "/") return place;
  return path::join(real_place(std::string(path::parent(place))), path::name(place));
}

// Shards that share a work tree write beside each other, under names that differ in their number:
// with `reports/2.json` come `reports/1.json` and so on. Some systems count from 0.
Strings of_other_shards(const std::string& file, const Shard& shard) {
  static const Pattern digits(R"(\d+)");
  Strings found;
  for (const auto& match : digits.all(file)) {
    const std::string_view number = match[0];
    if (number != std::to_string(shard.index) && number != std::to_string(shard.index - 1))
      continue;
    for (unsigned index = 0; index <= shard.count; ++index) {
      found.push_back(std::string(file).replace(number.data() - file.data(), number.size(),
                                                std::to_string(index)));
    }
  }
  return found;
}

}  // namespace

Strings find_own_output(const git::Checkout& checkout, const Request& request,
                        const std::string& cache_folder) {
  Strings places{real_place(cache_folder)};
  for (const auto& file : request.own_files) places.push_back(real_place(file));
  for (auto& file : platform::output_places()) places.push_back(std::move(file));
  Strings found;
  for (const auto& place : places) {
    if (!path::within(place, checkout.top)) continue;
    const std::string file = path::relative(place, checkout.top);
    found.push_back(file);
    if (!request.shard) continue;
    for (auto& other : of_other_shards(file, *request.shard)) found.push_back(std::move(other));
  }
  const auto bytes =
      (checkout.repository ? checkout.repository->state() : StateFolder()).load(kStateName);
  for (auto in = Decoder::open(kFormat, *bytes); in && in->more();) {
    const auto file = in->text();
    if (files::link_stamp(path::join(checkout.top, file)) == in->stamp()) found.emplace_back(file);
  }
  sort_unique(found);
  return found;
}

void remember_own_output(const git::Checkout& checkout, const graph::InputGraph& graph) {
  Encoder out(kFormat);
  bool any = false;
  for (const auto& file : checkout.own_output) {
    const auto stamp = files::link_stamp(path::join(checkout.top, file));
    if (!stamp || !S_ISREG(stamp->mode)) continue;
    // Inside a project, it may be meant for its tests, as a golden file is.
    if (graph.holder_of(path::relative(file, checkout.prefix))) continue;
    out.text(file).stamp(*stamp);
    any = true;
  }
  if (any && checkout.repository)
    checkout.repository->state().save(kStateName, std::move(out).seal());
}

}  // namespace testwake::engine
