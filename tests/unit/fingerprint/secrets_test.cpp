#include "testwake/fingerprint/secrets.hpp"

#include "catch.hpp"

namespace testwake::fingerprint {
namespace {

SecretMask mask_of(Environment::Variables variables) {
  SecretMask mask;
  mask.add_environment(Environment(std::move(variables)));
  return mask;
}

ChunkSource in_chunks(std::string bytes, size_t size) {
  return [bytes = std::move(bytes), size](const ChunkSink& sink) {
    for (size_t at = 0; at < bytes.size(); at += size)
      sink(std::string_view(bytes).substr(at, size));
  };
}

std::string streamed(const SecretMask& mask, std::string log, size_t chunk_size) {
  std::string masked;
  mask.over(in_chunks(std::move(log), chunk_size))(
      [&](std::string_view chunk) { masked += chunk; });
  return masked;
}

TEST_CASE("secrets are found inside other values") {
  const std::string value = GENERATE(
      "jdbc:postgresql://db/shop?user=ann&password=plumquartz&ssl=true",
      "https://files.example/a?sv=2024&sig=plum%71uartz", "redis://:plumquartz@cache:6379/0",
      "postgres://ann:plum%71uartz@db/shop", "ann:plumquartz@tcp(db:3306)/shop",
      "Server=db;User Id=ann;Pwd=plumquartz;", "Driver=x;PWD={plumquartz};Password={plumquartz}",
      "AccountName=a;AccountKey=plumquartz", "host=db password='plumquartz' user=ann",
      R"({"db": {"user": "ann", "password": "plumquartz"}})", R"({'clientSecret': 'plumquartz'})",
      R"({"inner": "{\"token\": \"plumquartz\"}"})", R"({"url": "amqp:\/\/ann:plumquartz@mq"})",
      R"({"auths": {"r": {"auth": "YW5uOnBsdW1xdWFydHo="}}})", "-Xmx1g -Ddb.password=plumquartz");
  CAPTURE(value);
  CHECK(mask_of({{"SETTING", value}}).hide("got plumquartz for ann") == "got *** for ann");
}

TEST_CASE("a generated value is secret under any name") {
  const auto mask = mask_of({{"MAILER", "SG.x9Qw7LmZ2pRt5VbN8kYh3Jd"},
                             {"BUILT_FROM", "3f2a9c1b7d4e8f60a5b2c3d4e5f60718293a4b5c"}});
  CHECK(mask.hide("SG.x9Qw7LmZ2pRt5VbN8kYh3Jd 3f2a9c1b7d4e8f60a5b2c3d4e5f60718293a4b5c") ==
        "*** 3f2a9c1b7d4e8f60a5b2c3d4e5f60718293a4b5c");
}

TEST_CASE("a secret is masked however it is escaped") {
  const std::string spelled = GENERATE(
      R"(p<a"s/s'w \é&rd!)", R"(p<a\"s\/s'w \\\u00e9&rd!)", R"(p\u003ca\\\"s/s'w \\\\é\u0026rd!)",
      R"(p<a"s/s\'w \\\xc3\xa9&rd!)", R"(p<a"s/s'"'"'w \é&rd!)", R"(p\<a\"s/s\'w\ \\é\&rd\!)",
      "p%3Ca%22s%2Fs%27w+%5C%C3%A9%26rd%21",
      "p%253Ca%2522s%252Fs%2527w%2520%255C%25C3%25A9%2526rd!",
      R"(p&lt;a&quot;s&#x2F;s&#39;w \&#233;&amp;rd!)", "p<a\"s/\x1b[1;31ms'w\x1b[0m \\é&rd!");
  CAPTURE(spelled);
  CHECK(mask_of({{"DB_PW", R"(p<a"s/s'w \é&rd!)"}}).hide("is " + spelled + " ok") == "is *** ok");
}

TEST_CASE("a secret is masked in base64, wherever it starts") {
  const auto mask = mask_of({{"DB_PASSWORD", "plumquartz"}});
  CHECK(mask.hide("Basic YWI6cGx1bXF1YXJ0eg==") == "Basic YWI6***g==");
  CHECK(mask.hide("Basic YW5uOnBsdW1xdWFydHo=") == "Basic YW5uOn***o=");
  CHECK(mask.hide("Basic YW5uYTpwbHVtcXVhcnR6") == "Basic YW5uYTp***");
}

TEST_CASE("a secret is masked where it is cut or wrapped") {
  const auto mask = mask_of({{"API_TOKEN", "tok_Zk81mQp4Lx07VwYe52RtBn6HsJ"},
                             {"PASSPHRASE", "correcthorsebatterystaple"}});
  CHECK(mask.hide("assert 'tok_Zk81mQp4...Ye52RtBn6HsJ' == 'x'") == "assert '***' == 'x'");
  CHECK(mask.hide("assert 'tok_Zk...") == "assert '***...");
  CHECK(mask.hide("expected 'correcthors…' to be") == "expected '***…' to be");
  CHECK(mask.hide("'corre[15 chars]taple'") == "'***'");
  CHECK(mask.hide("starts with tok_Zk81mQ.") == "starts with ***.");
  CHECK(mask.hide("a correcthorse\n   batterystaple b") == "a *** b");
  CHECK(mask.hide("E  corre\nE  cthorsebatteryst\nE  aple b") == "E  *** b");
}

TEST_CASE("ordinary words stay") {
  const auto mask = mask_of({{"SECRET_KEY", "test-secret-for-development"},
                             {"SALT", "django-insecure-change-me"},
                             {"OTHER_TOKEN", "${API_TOKEN}"},
                             {"PIN_PASSWORD", "123456"},
                             {"AUTH_URL", "http://localhost:3000/api/auth"},
                             {"KEY_FOLDER", "/usr/bin"},
                             {"GOPRIVATE", "example.com/team"},
                             {"PATH", "/opt/secret:/nowhere/bin"},
                             {"MESSAGE", "auth: refactor the login"}});
  const std::string log =
      "test_secret_for_development ... ok\nRunning test...\nin development\n1\n2\n3\n4\n5\n6\n"
      "for item in self.stack:\n  recursive = True\n"
      "123 456 http://localhost:3000/shop /usr/bin example.com/team /nowhere/bin refactor\n"
      "${API_TOKEN} 100%\n";
  CHECK(mask.hide(log) == log);
}

TEST_CASE("each line of a key is masked, and its armour is not") {
  SecretMask mask;
  mask.add_env_file(
      "SIGNING_KEY=\"-----BEGIN KEY-----\nMIIEvQIBADANBgkq\nhkiG9w0BAQEF\n-----END KEY-----\"");
  CHECK(mask.hide("-----BEGIN KEY-----\n> MIIEvQIBADANBgkq\n> hkiG9w0BAQEF\n") ==
        "-----BEGIN KEY-----\n> ***\n> ***\n");
}

TEST_CASE("the borders of chunks and windows hide no secret") {
  const auto mask = mask_of({{"API_TOKEN", "plum/quartz"}});
  std::string log;
  std::string expected;
  for (size_t count = 0; count < 30000; ++count) {
    const std::string filler(count % 7 + 1, '.');
    log += filler + (count % 2 == 0 ? "plum/quartz" : "plum%2fquartz");
    expected += filler + "***";
  }
  const bool is_as_expected = streamed(mask, log, GENERATE(1, 4093, 1000000)) == expected;
  CHECK(is_as_expected);
}

TEST_CASE("a repetitive secret in a repetitive log takes linear time") {
  const auto mask = mask_of({{"API_TOKEN", std::string(4000, 'a')}});
  const std::string masked = streamed(mask, std::string(2000000, 'a'), 65536);
  CHECK(masked.find_first_not_of('*') == std::string::npos);
}

TEST_CASE("only a whole secret is in a stream") {
  const auto mask = mask_of({{"API_TOKEN", "tok_Zk81mQp4Lx07"}, {"DB_PW", "quartz"}});
  const size_t chunk_size = GENERATE(1, 5, 17, 100);
  for (size_t shift = 0; shift < 40; ++shift) {
    const std::string before(shift, '\0');
    CHECK(mask.is_in(in_chunks(before + "tok_Zk81mQp4Lx07", chunk_size)));
    CHECK(mask.is_in(in_chunks(before + "quartz.", chunk_size)));
    CHECK_FALSE(mask.is_in(in_chunks(before + "tok_Zk81mQp4Lx0 a://u:sesame@h", chunk_size)));
  }
  CHECK_FALSE(SecretMask().is_in([](const ChunkSink&) { FAIL("it was read"); }));
}

TEST_CASE("an env file is known by its content") {
  CHECK(looks_like_env_file("# Local\nset -a\nexport A=1\nB='two\nlines'\n"));
  CHECK(looks_like_env_file("A=1\nif true; then\n  echo loaded\nfi\n"));
  CHECK(looks_like_env_file("[default]\naws_secret_access_key = abc\n"));
  CHECK_FALSE(looks_like_env_file("exports.KEY = \"something\";\nmodule.exports = {\n};\n"));
  CHECK_FALSE(looks_like_env_file("Started.\ntoken=expired\nRetrying.\nDone.\n"));
}

}  // namespace
}  // namespace testwake::fingerprint
