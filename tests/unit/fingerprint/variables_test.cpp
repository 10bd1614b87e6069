#include "testwake/fingerprint/variables.hpp"

#include "catch.hpp"
#include "scratch_folder.hpp"
#include "testwake/base/files.hpp"
#include "testwake/ci/systems.hpp"

namespace testwake::fingerprint {
namespace {

bool is_in_every_key(const std::string& name, const std::string& value,
                     Environment::Variables others = {}) {
  others["HOME"] = "/home/ada";
  others[name] = value;
  const Environment environment(std::move(others));
  return variables_in_key(environment, {}, "/top", ci::job_variables(environment))
      .always.contains(name);
}

TEST_CASE("a system's family is left out only in its jobs, and never a user's own settings") {
  const Environment::Variables systems{{"GITHUB_ACTIONS", "true"},
                                       {"GITLAB_CI", "true"},
                                       {"TF_BUILD", "True"},
                                       {"BUILDKITE", "true"}};
  for (const auto* name :
       {"GITHUB_ARTIFACTS_LIST", "ImageVersion", "GOROOT_1_22_X64", "CI_JOB_NEWS",
        "AGENT_CONTAINERNETWORK", "BUILDKITE_AGENT_JOB_TIMEOUT_FILE"}) {
    CAPTURE(name);
    CHECK_FALSE(is_in_every_key(name, "1", systems));
    CHECK(is_in_every_key(name, "1"));
  }
  for (const auto* name :
       {"GITHUB_TOKEN", "GITHUB_CLIENT_ID", "CI_DATABASE_URL", "CI_JOB_IMAGE", "ImageOS",
        "BUILD_CONFIGURATION", "BUILDKITE_PLUGINS", "BUILDKITE_AGENT_META_DATA_OS", "JAVA_HOME"}) {
    CAPTURE(name);
    CHECK(is_in_every_key(name, "1", systems));
  }
}

TEST_CASE("settings that a package manager exports from its files are left out") {
  const ScratchFolder top;
  files::write_atomically(top.path + "/.npmrc", "fund=false\nhoist[]=a\nsave-exact = true # why\n");
  files::write_atomically(top.path + "/pnpm-workspace.yaml", "nodeLinker: hoisted\n");
  const Environment environment(Environment::Variables{{"npm_command", "exec"},
                                                       {"npm_config_fund", ""},
                                                       {"npm_config_hoist", "a"},
                                                       {"npm_config_save_exact", "true"},
                                                       {"npm_config_node_linker", "pnp"},
                                                       {"npm_config_browser", "firefox"}});
  Strings names;
  for (const auto& each : variables_in_key(environment, {}, top.path, {}).always)
    names.push_back(each.first);
  CHECK(names == Strings{"npm_config_browser", "npm_config_node_linker"});
}

TEST_CASE("what a launcher sets is left out, and what a user passes through it is not") {
  const Environment::Variables npm{{"npm_execpath", "/npm-cli.js"}};
  CHECK_FALSE(is_in_every_key("npm_package_engines_node", "20", npm));
  CHECK_FALSE(is_in_every_key("npm_config_userconfig", "/home/ada/.npmrc", npm));
  CHECK_FALSE(is_in_every_key("COLOR", "0", npm));
  CHECK_FALSE(is_in_every_key("MAKEFLAGS", "w -j2 --jobserver-auth=3,4"));
  CHECK(is_in_every_key("npm_config_userconfig", "/other/.npmrc", npm));
  CHECK(is_in_every_key("npm_config_browser", "firefox", npm));
  CHECK(is_in_every_key("npm_config_ignore_scripts", "true", npm));
  CHECK(is_in_every_key("npm_package_config_port", "80", npm));
  CHECK(is_in_every_key("COLOR", "0"));
  CHECK(is_in_every_key("MAKEFLAGS", "i"));
  CHECK(is_in_every_key("MAKEFLAGS", " -- MODE=fast"));
  CHECK(is_in_every_key("PYENV_VERSION", "3.12"));
}

TEST_CASE("a text names a variable by its whole name or by a prefix") {
  const VariableFinder finder(ci::variable_lists());
  CHECK(finder.in_file("const {GITHUB_SHA} = process.env; MY_GITHUB_REF") == "GITHUB_SHA");
  CHECK(finder.in_file("os.getenv('TERM')") == "TERM");
  CHECK(finder.in_file("echo ${USER}") == "USER");
  CHECK(finder.in_file("enum Role { USER, ADMIN }").empty());
  CHECK(finder.in_command("export INIT_CWD=. npm_execpath=npm; t $CI_NODE_INDEX") ==
        "CI_NODE_INDEX");

  const NamedDigests set{{"GITHUB_REF", {}}, {"GITHUB_REF_NAME", {}}, {"GITHUB_SHA", {}}};
  const auto count_named = [&](std::string_view text) {
    NamedDigests named;
    add_named(finder.in_file(text), set, named);
    return named.size();
  };
  CHECK(count_named("$GITHUB_REF") == 1);
  CHECK(count_named("env[`GITHUB_${name}`]") == 3);
}

TEST_CASE("an active environment counts for the programs that may choose by it") {
  const Environment active(Environment::Variables{{"VIRTUAL_ENV", "/elsewhere"}});
  const auto read_by = [&](const std::string& program) {
    return variables_read_by({{program, Digest()}}, active, "/no/such/top", "/no/such/top");
  };
  CHECK(read_by("poetry") == "VIRTUAL_ENV");
  CHECK(read_by("uv") == "VIRTUAL_ENV");
  CHECK(read_by("cargo").empty());
}

}  // namespace
}  // namespace testwake::fingerprint
