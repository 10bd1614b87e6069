// Which features a Cargo workspace is tested with.
#include "catch.hpp"
#include "discovered.hpp"

namespace testwake {
namespace {

std::string member(const std::string& name, const std::string& rest = "") {
  return "[package]\nname = '" + name + "'\nedition = '2021'\n" + rest;
}

// Its commands after the first, then in brackets those that nothing runs.
std::string later_runs(const Package& package) {
  Strings lines;
  for (const auto& test : package.more_tests) {
    const auto& part = test.membership;
    lines.push_back(part ? part->run.line_for({part->words}) : test.line);
  }
  for (const auto& unrun : package.unrun) lines.push_back("[" + unrun.command.line + "]");
  return text::join(lines, " ");
}

TEST_CASE("a crate's second run has every feature that is not known to break it") {
  const auto [features, source, expected] = GENERATE(table<std::string, std::string, std::string>({
      {"", "", ""},
      {"default = ['a']\na = []", "", ""},
      {"a = []", "", "cargo test --all-features"},
      {"unstable-api = []\nnightly = []", "", "cargo test --all-features"},
      {"[dependencies]\nx = { version = '1', optional = true }", "", "cargo test --all-features"},
      {"a = []\nb = []\nc = []",
       "#[cfg(all(feature = \"a\", feature = \"b\"))]\n// Why.\ncompile_error!(\"\");\n"
       "#[cfg(feature = \"b\")]\n/// Doc.\nmod b;",
       "cargo test --features a,c [cargo test --features b]"},
      {"default = ['a']\na = []\nb = []",
       "cfg_if! { if #[cfg(all(feature = \"a\", feature = \"b\"))] { ::core::compile_error!(\"\") }"
       "}\nconst B: bool = cfg!(feature = \"b\");",
       "[cargo test --no-default-features --features b]"},
      {"a = []\nfull = ['simd']\nsimd = []",
       "#![cfg_attr(feature = \"simd\", feature(portable_simd), allow(x))]\n"
       "#[cfg(feature = \"simd\")]\nmod simd;",
       "cargo test --features a [cargo +nightly test --features simd]"},
      {"bench = []", "#![cfg(feature = \"bench\")]\n#![feature(test)]",
       "[cargo +nightly test --features bench]"},
      {"a = []\nb = []", "#[cfg(all(feature = \"a\", not(my_flag)))]\ncompile_error!(\"\");",
       "cargo test --features b"},
      {"a = []", "#[cfg(all(feature = \"a\", windows))]\ncompile_error!(\"\");",
       "cargo test --all-features"},
      {"a = []", "// #[cfg(feature = \"a\")] compile_error!(\"\");", "cargo test --all-features"},
      {"bare = []", "#![cfg_attr(feature = \"bare\", no_std)]", ""},
      {"std = []", "#![cfg_attr(not(feature = \"std\"), no_std)]", "cargo test --all-features"},
      {"a = ['x/nightly']\nb = ['x/b']\npy = ['pyo3/extension-module']\n"
       "[dependencies]\nx = '1'\npyo3 = '1'",
       "", "cargo test --features b"},
  }));
  const Discovered found(
      {{"Cargo.toml", member("a", "[features]\n" + features)}, {"src/lib.rs", source}});
  INFO(features);
  CHECK(found.test(".") == "cargo test");
  CHECK(later_runs(found.at(".")) == expected);
}

TEST_CASE("a nightly toolchain builds the features that need one") {
  const Discovered found({{"Cargo.toml", member("a", "[features]\nsimd = []")},
                          {"rust-toolchain.toml", "[toolchain]\nchannel = 'nightly-2026-01-01'"},
                          {"src/lib.rs", "#![cfg_attr(feature = \"simd\", feature(x))]"}});
  CHECK(later_runs(found.at(".")) == "cargo test --all-features");
}

TEST_CASE("a member runs twice only if a crate that it is built from may differ") {
  Contents files{{"Cargo.toml", "[workspace]\nmembers = ['*']"},
                 {"base/Cargo.toml", member("base", "[features]\nwide = []")},
                 {"user/Cargo.toml", member("user", "[dependencies]\nbase.path = '../base'")},
                 {"solo/Cargo.toml", member("solo")}};
  const Discovered all(files);
  CHECK(later_runs(all.at("base")) == "cargo test --no-fail-fast --all-features -p base");
  CHECK(later_runs(all.at("user")) == "cargo test --no-fail-fast --all-features -p user");
  CHECK(later_runs(all.at("solo")).empty());

  files["base/Cargo.toml"] += "\nsimd = []";
  files["base/src/lib.rs"] = "#![cfg_attr(feature = \"simd\", feature(x))]";
  files["user/Cargo.toml"] += "\n[features]\nfast = ['base/simd']";
  const Discovered named(files);
  CHECK(later_runs(named.at("base")) == "cargo test -p base --features base/wide --no-fail-fast");
  CHECK(later_runs(named.at("user")) == "cargo test -p user --no-fail-fast");
  CHECK(named.at("user").more_tests.at(0).line != named.test("user"));
}

TEST_CASE("a member with a command or settings of its own stays in a batch") {
  const Discovered found({{"Cargo.toml", "[workspace]\nmembers = ['*']"},
                          {"made/Cargo.toml", member("made")},
                          {"made/Makefile", "test:\n\t./check.sh\n"},
                          {"set/Cargo.toml", member("set")},
                          {"set/.cargo/config.toml", "env.A = 'b'"},
                          {"chip/Cargo.toml", member("chip")},
                          {"chip/.cargo/config.toml", "build.target = 'thumbv7m-none-eabi'"}});
  CHECK(found.test("made") == "make test");
  CHECK(later_runs(found.at("made")) == "cargo test --no-fail-fast -p made");
  CHECK(found.at("set").test.value().membership.value().run.folder == "set");
  CHECK_FALSE(found.at("chip").test.value().membership);
}

TEST_CASE("a member with its own toolchain is tested from the root, if it can be") {
  Contents files{{"Cargo.toml", "[workspace]\nmembers = ['a']"},
                 {"a/Cargo.toml", member("a")},
                 {"a/rust-toolchain", "nightly-2026-01-01\n"}};
  CHECK(Discovered(files).test("a") == "cargo test --no-fail-fast -p a");
  CHECK(later_runs(Discovered(files).at("a")) == "[cargo +nightly-2026-01-01 test]");
  files["a/src/lib.rs"] = "#![feature(never_type)]";
  CHECK(Discovered(files).test("a") == "cargo test");
  CHECK(later_runs(Discovered(files).at("a")).empty());
}

TEST_CASE("an included configuration brings its patches, and TOML 1.1 is read") {
  const Discovered found(
      {{"Cargo.toml", member("a", "[dependencies]\nx = {\n  version = '1', # why\n}\ny = '1'")},
       {".cargo/config.toml", "include = ['x.toml', { path = 'none.toml', optional = true }]"},
       {".cargo/x.toml",
        "include = ['../etc/cargo/y.toml', 'x.toml']\npatch.crates-io.x.path = 'x'"},
       {"etc/cargo/y.toml", "patch.crates-io.y.path = 'y'"}});
  CHECK(found.at(".").problem.empty());
  CHECK(found.links(".") == "etc/y x");
  CHECK(found.at(".").references.at(0).path == "etc/cargo/y.toml");
}

}  // namespace
}  // namespace testwake
