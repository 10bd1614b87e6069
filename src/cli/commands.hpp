// Each command returns the exit code, and throws Error for bad usage or configuration.
#pragma once

#include "arguments.hpp"

namespace testwake::cli {

int run_test(const Arguments& arguments, const Environment& environment);
int run_watch(const Arguments& arguments, const Environment& environment);
int run_hook(const Arguments& arguments, const Environment& environment);
int run_hook_install(const Arguments& arguments, const Environment& environment);
int run_hook_uninstall(const Arguments& arguments, const Environment& environment);
int run_batch(const Arguments& arguments, const Environment& environment);
int run_plan(const Arguments& arguments, const Environment& environment);
int run_merge(const Arguments& arguments, const Environment& environment);
int run_why(const Arguments& arguments, const Environment& environment);
int run_related(const Arguments& arguments, const Environment& environment);
int run_history(const Arguments& arguments, const Environment& environment);
int run_graph(const Arguments& arguments, const Environment& environment);
int run_resume(const Arguments& arguments, const Environment& environment);
int run_init(const Arguments& arguments, const Environment& environment);
int run_keygen(const Arguments& arguments, const Environment& environment);
int run_doctor(const Arguments& arguments, const Environment& environment);
int run_replay(const Arguments& arguments, const Environment& environment);
int run_completions(const Arguments& arguments, const Environment& environment);
int run_manual(const Arguments& arguments, const Environment& environment);
int run_cache_stats(const Arguments& arguments, const Environment& environment);
int run_cache_clear(const Arguments& arguments, const Environment& environment);

}  // namespace testwake::cli
