#include "workspace_codec.hpp"

#include <bit>

#include "testwake/base/codec.hpp"

namespace testwake::engine {
namespace {

constexpr std::string_view kFieldsFormat = "testwake workspace fields";

template <typename Value, typename Wanted>
concept Is = std::is_same_v<std::remove_const_t<Value>, Wanted>;

// A structured binding must name every member, so a new one cannot be forgotten here.
void each_field(Is<Origin> auto& value, auto&& visit) {
  auto& [file, line] = value;
  visit(file, line);
}

void each_field(Is<SharedRun> auto& value, auto&& visit) {
  auto& [runner, folder, line, separator, has_other_steps, may_stop_early] = value;
  visit(runner, folder, line, separator, has_other_steps, may_stop_early);
}

void each_field(Is<Membership> auto& value, auto&& visit) {
  auto& [run, words, label] = value;
  visit(run, words, label);
}

void each_field(Is<Command> auto& value, auto&& visit) {
  auto& [line, folder, membership] = value;
  visit(line, folder, membership);
}

void each_field(Is<Reference> auto& value, auto&& visit) {
  auto& [path, origin, is_glob, test_only, with_ignored] = value;
  visit(path, origin, is_glob, test_only, with_ignored);
}

void each_field(Is<Edge> auto& value, auto&& visit) {
  auto& [project, origin, test_only, uses_tests, declared] = value;
  visit(project, origin, test_only, uses_tests, declared);
}

void each_field(Is<Import> auto& value, auto&& visit) {
  auto& [type, name, test_only] = value;
  visit(type, name, test_only);
}

void each_field(Is<Resolution> auto& value, auto&& visit) {
  auto& [file, digest, test_only] = value;
  visit(file, digest, test_only);
}

void each_field(Is<WatchSettings> auto& value, auto&& visit) {
  auto& [trace, reuse, audit, unit] = value;
  visit(trace, reuse, audit, unit);
}

void each_field(Is<Project> auto& value, auto&& visit) {
  auto& [name, path, types, tests, build, edges, references, imports, resolutions, test_only_files,
         fences, holds, problem, lacks_command, always, cacheable, locks, timeout, retries, watch,
         quarantined] = value;
  visit(name, path, types, tests, build, edges, references, imports, resolutions, test_only_files,
        fences, holds, problem, lacks_command, always, cacheable, locks, timeout, retries, watch,
        quarantined);
}

void each_field(Is<Workspace> auto& value, auto&& visit) {
  auto& [projects, ignore, shared, understood, unknown_suites, warnings] = value;
  visit(projects, ignore, shared, understood, unknown_suites, warnings);
}

struct FieldWriter {
  Encoder& out;

  void operator()(const auto&... fields) { (put(fields), ...); }

  void put(const std::string& value) { out.text(value); }
  void put(const Digest& value) { out.digest(value); }
  void put(double value) { out.number(std::bit_cast<std::uint64_t>(value)); }

  template <typename Item>
  void put(const std::vector<Item>& items) {
    out.number(items.size());
    for (const auto& item : items) put(item);
  }

  template <typename Item>
  void put(const std::optional<Item>& item) {
    put(item.has_value());
    if (item) put(*item);
  }

  template <typename Value>
  void put(const Value& value) {
    if constexpr (std::is_class_v<Value>) {
      each_field(value, *this);
    } else {
      out.number(static_cast<std::uint64_t>(value));
    }
  }
};

struct FieldReader {
  Decoder& in;

  void operator()(auto&... fields) { (take(fields), ...); }

  void take(std::string& value) { value = in.text(); }
  void take(Digest& value) { value = in.digest(); }
  void take(double& value) { value = std::bit_cast<double>(in.number()); }

  template <typename Item>
  void take(std::vector<Item>& items) {
    for (std::uint64_t left = in.number(); left > 0 && in.ok(); --left) take(items.emplace_back());
  }

  template <typename Item>
  void take(std::optional<Item>& item) {
    if (in.number() != 0) take(item.emplace());
  }

  template <typename Value>
  void take(Value& value) {
    if constexpr (std::is_class_v<Value>) {
      each_field(value, *this);
    } else {
      value = static_cast<Value>(in.number());
    }
  }
};

}  // namespace

std::string encode(const Workspace& workspace) {
  Encoder out(kFieldsFormat);
  FieldWriter{out}(workspace);
  return std::move(out).seal();
}

std::optional<Workspace> decode_workspace(std::string_view bytes) {
  auto in = Decoder::open(kFieldsFormat, bytes);
  if (!in) return std::nullopt;
  Workspace workspace;
  FieldReader{*in}(workspace);
  if (!in->ok()) return std::nullopt;
  for (const auto& project : workspace.projects) {
    for (const auto& edge : project.edges) {
      if (edge.project >= workspace.projects.size()) return std::nullopt;
    }
  }
  return workspace;
}

}  // namespace testwake::engine
