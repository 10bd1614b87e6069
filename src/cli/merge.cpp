#include "testwake/ci/merge.hpp"

#include "commands.hpp"
#include "output.hpp"
#include "reports.hpp"
#include "test_run.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/log.hpp"
#include "testwake/engine/secrets.hpp"
#include "testwake/policy/admit.hpp"
#include "testwake/report/html.hpp"
#include "testwake/report/json.hpp"
#include "testwake/report/plan_text.hpp"

namespace testwake::cli {
namespace {

// Merging needs no checkout, nor a sound one.
git::Checkout checkout_if_any(const Arguments& arguments, const Environment& environment,
                              ci::Expected& expected) {
  try {
    git::Checkout checkout = engine::find_place(arguments.request, environment).checkout;
    const auto head = checkout.repository ? checkout.repository->commit_of("HEAD") : std::nullopt;
    if (head) expected.commit = head->hex();
    return checkout;
  } catch (const Error& error) {
    log::debug(error.what());
    return {};
  }
}

// Null if the checkout cannot be loaded.
std::unique_ptr<engine::Session> session_if_any(const Arguments& arguments,
                                                const Environment& environment) {
  try {
    engine::Request request = arguments.request;
    request.no_cache = true;
    return std::make_unique<engine::Session>(std::move(request), environment);
  } catch (const Error& error) {
    log::debug(error.what());
    return nullptr;
  }
}

}  // namespace

int run_merge(const Arguments& arguments, const Environment& environment) {
  clear_report_files(arguments);
  ci::Expected expected;
  if (arguments.request.plan) expected.plan = arguments.request.plan->id();
  const git::Checkout checkout = checkout_if_any(arguments, environment, expected);
  const ci::Merged merged = ci::merge_reports(arguments.reports, expected);
  const int code = policy::has_passed(merged.summary) ? kPassed : kFailed;

  report::Terminal terminal(people_descriptor(arguments), environment);
  report::show_merged(terminal, merged.summary, arguments.quiet);
  if (arguments.json) print_document(report::merged_json(merged.changes, merged.summary, code));
  // A session that ends also remembers the reports in the work tree, which keeps them out of later
  // changes.
  const bool needs_session = !arguments.html.empty() || !checkout.own_output.empty();
  const auto session =
      checkout.repository && needs_session ? session_if_any(arguments, environment) : nullptr;
  auto secrets = session ? engine::find_secrets(*session) : fingerprint::SecretMask();
  if (!session) secrets.add_environment(environment);
  publish(merged.summary, secrets, arguments, environment, terminal);
  if (!arguments.html.empty()) {
    write_report_file(
        arguments.html,
        report::merged_html(merged.changes, merged.summary,
                            session ? session->workspace.get() : nullptr, masker_of(secrets)));
  }
  return code;
}

}  // namespace testwake::cli
