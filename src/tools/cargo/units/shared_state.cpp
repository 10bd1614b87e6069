#include "shared_state.hpp"

#include <fmt/format.h>

#include "elf_file.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::tools::cargo {
namespace {

// By Rust's older mangling or by v0. Empty for any other name.
std::string_view crate_of_symbol(std::string_view symbol) {
  static const Pattern start(R"(^(?:_ZN|_R(?:N[a-zA-Z]|[MX](?:s[0-9a-zA-Z]*_)?)*)"
                             R"(C(?:s[0-9a-zA-Z]*_)?)(\d+))");
  const auto match = start.first(symbol);
  if (!match) return "";
  const auto name = symbol.substr((*match)[0].size(),
                                  std::strtoul(std::string((*match)[1]).c_str(), nullptr, 10));
  return text::has(name, "$") ? "" : name;
}

// These hold locks, counters, and what the processor and the kernel can do.
bool is_harmless_static(std::string_view symbol, const Strings& own_crates) {
  static const Pattern of_runtime(
      R"(^(?:completed\.\d+|(?:__)?data_start|(?:_rust_extern_with_linkage_\w*)?__dso_handle|)"
      R"(DW\.ref\.\w+|__rust_(?:no_alloc_shim_is_unstable|alloc_error_handler_should_panic)|)"
      R"(__aarch64_(?:have_lse_atomics|cpu_features))$)");
  const auto crate = crate_of_symbol(symbol);
  if (crate.empty()) return of_runtime.found_in(symbol);
  return !contains(own_crates, crate) &&
         text::is_one_of(crate, {"std", "std_detect", "compiler_builtins", "getrandom", "memchr",
                                 "regex_automata"});
}

// What std needs for files, threads, children, sockets and numbers. `setenv` is not among it.
bool is_harmless_import(std::string_view symbol) {
  static const Pattern known(
      R"(^(?:(?:_ITM|_Unwind|__cxa|__stack_chk|pidfd|pthread|sched)_\w+|posix_spawn\w*|)"
      R"(__(?:errno_location|gmon_start__|libc_start_main|res_init|tls_get_addr|xpg_strerror_r)|)"
      R"((?:m|c|re)alloc|free|posix_memalign|mem(?:r?chr|cmp|cpy|move|set)|bcmp|strn?len|)"
      R"(_?exit|abort|dl_iterate_phdr|dlsym|environ|gnu_get_libc_version|syscall|sysconf|prctl|)"
      R"(get(?:auxval|cwd|env|p?pid|pwuid_r|random|tid|uid)|clock_gettime|(?:clock_)?nanosleep|)"
      R"(sig(?:action|addset|altstack|emptyset|nal)|pause|poll|m(?:map|map64|protect|unmap)|)"
      R"(ch(?:dir|root)|set(?:gid|groups|pgid|sid|uid)|execvp|fork|kill|killpg|waitp?id|)"
      R"((?:open(?:at)?|lseek|p?(?:read|write)v?|ftruncate|sendfile|[fl]?stat(?:at)?)(?:64)?|)"
      R"(__[fl]?xstat(?:at)?64|statx|close|dup2?|pipe2|fcntl|ioctl|isatty|flock|f(?:data)?sync|)"
      R"((?:fdopen|open|close|mk|rm)dir|readdir64(?:_r)?|dirfd|(?:read|sym|un)?link(?:at)?|)"
      R"(realpath|rename|f?chmod|futimens|utimensat|copy_file_range|splice|)"
      R"(socket(?:pair)?|bind|listen|accept4?|connect|shutdown|[gs]etsockopt|gai_strerror|)"
      R"(send(?:to|msg)?|recv(?:from|msg)?|get(?:sock|peer)name|(?:get|free)addrinfo|)"
      R"((?:a?(?:sin|cos|tan)h?|atan2|sincos|exp(?:2|m1)?|log(?:2|10|1p)?|pow|sqrt|cbrt|hypot|)"
      R"(ceil|floor|round|rint|trunc|ldexp|f(?:dim|ma|max|min|mod))f?)$)");
  return known.found_in(symbol);
}

// The loader fills these before any test starts.
bool is_filled_by_loader(std::string_view section) {
  return text::is_one_of(section, {".data.rel.ro", ".got", ".got.plt", ".dynamic", ".init_array",
                                   ".fini_array", ".relro_padding"});
}

// Every byte has to be a harmless static's, or padding, since a symbol may have been stripped.
std::string reason_in_section(const ElfFile::Section& section, std::vector<ElfFile::Symbol> statics,
                              const Strings& own_crates) {
  constexpr std::string_view kUnnamed = "it has variables without a name";
  std::ranges::sort(statics, {}, &ElfFile::Symbol::address);
  std::uint64_t covered = section.address;
  const auto follows_a_gap = [&](std::uint64_t address) {
    const std::uint64_t alignment = std::min(address & (~address + 1), section.alignment);
    return address > covered && address - covered >= alignment;
  };
  for (const auto& each : statics) {
    const bool is_harmless = is_harmless_static(each.name, own_crates);
    // A label, such as `__bss_start`.
    if (each.size == 0 && !is_harmless) continue;
    if (!is_harmless) {
      const auto crate = crate_of_symbol(each.name);
      return crate.empty() ? fmt::format("they may share the variable {}", each.name)
                           : fmt::format("they may share a static of the crate {}", crate);
    }
    if (follows_a_gap(each.address)) return std::string(kUnnamed);
    // The C runtime gives its words no size.
    covered = std::max(covered, each.address + (each.size == 0 ? sizeof covered : each.size));
  }
  return follows_a_gap(section.address + section.size) ? std::string(kUnnamed) : "";
}

}  // namespace

std::string reason_to_keep_tests_together(std::string_view program, const Strings& own_crates) {
  using Section = ElfFile::Section;
  const auto file = ElfFile::of(program);
  const auto symbols = file ? file->symbols(Section::kSymbols) : std::vector<ElfFile::Symbol>();
  if (symbols.empty()) return "it has no symbols";
  const auto defines = [&](std::string_view crate, std::string_view function) {
    const std::string mangled = std::to_string(function.size()).append(function);
    return std::ranges::any_of(symbols, [&](const ElfFile::Symbol& each) {
      return each.section != 0 && text::has(each.name, mangled) &&
             crate_of_symbol(each.name) == crate;
    });
  };
  if (!defines("test", "test_main_static")) return "its harness is not known to be libtest";
  // Every program imports `chdir`, for its children.
  if (defines("std", "chdir") || defines("std", "set_current_dir"))
    return "it may change its working folder";
  for (const auto& each : file->symbols(Section::kDynamicSymbols)) {
    if (each.section == 0 && !is_harmless_import(each.name))
      return fmt::format("it may call {}", each.name);
  }
  for (size_t at = 0; at < file->sections().size(); ++at) {
    const Section& section = file->sections()[at];
    if ((section.flags & (Section::kWritable | Section::kPerThread)) != Section::kWritable ||
        is_filled_by_loader(file->name_of(section)))
      continue;
    std::vector<ElfFile::Symbol> statics;
    std::ranges::copy_if(symbols, std::back_inserter(statics),
                         [&](const ElfFile::Symbol& each) { return each.section == at; });
    std::string reason = reason_in_section(section, std::move(statics), own_crates);
    if (!reason.empty()) return reason;
  }
  return "";
}

}  // namespace testwake::tools::cargo
