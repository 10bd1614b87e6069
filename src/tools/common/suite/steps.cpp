#include "steps.hpp"

namespace testwake::tools {
namespace {

class Reading {
 public:
  explicit Reading(const StepReader& reader) : reader_(reader) {}

  std::vector<Step> of(const ScriptLines& lines) {
    std::vector<Step> steps;
    for (const auto& line : lines) std::ranges::move(of(line), std::back_inserter(steps));
    return steps;
  }

 private:
  std::vector<Step> of(const ScriptLine& line) {
    // Scripts that call each other in a ring end here.
    constexpr size_t kMostExpansions = 500;
    Step step{line};
    if (line.words.empty()) return {step};
    for (const StepSource* source : reader_.sources) {
      step.fan_out = source->fan_out(line);
      step.source = source;
      if (step.fan_out) return {step};
    }
    if (reader_.split) step.parts = reader_.split(line);
    if (step.parts) return {step};
    for (const StepSource* source : reader_.sources) {
      const auto expansion = source->expand(line);
      if (!expansion) continue;
      step.name = expansion->name;
      if (!expansion->lines || ++expansions_ > kMostExpansions) break;
      auto inner = of(*expansion->lines);
      if (!stays_within(inner, line) && std::ranges::any_of(inner, &Step::reaches_members))
        return inner;
      break;
    }
    if (reader_.assign) step.parts = reader_.assign(line);
    return {step};
  }

  // A member's own script is best run as it is.
  bool stays_within(const std::vector<Step>& inner, const ScriptLine& line) const {
    const auto own = reader_.assign ? reader_.assign(line) : std::nullopt;
    return own && std::ranges::all_of(inner, [&](const Step& step) {
             const auto is_own = [&](const auto& part) { return own->contains(part.first); };
             return !step.fan_out && (!step.parts || std::ranges::all_of(*step.parts, is_own));
           });
  }

  const StepReader& reader_;
  size_t expansions_ = 0;
};

}  // namespace

std::optional<std::vector<Step>> StepReader::read(const RepoPath& folder,
                                                  const std::string& script) const {
  const auto lines = lines_of(tree, script, {folder});
  return lines ? std::optional(Reading(*this).of(*lines)) : std::nullopt;
}

}  // namespace testwake::tools
