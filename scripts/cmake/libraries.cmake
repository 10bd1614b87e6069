# Defines testwake_libraries: all that the sources use.

find_package(Threads REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(spdlog REQUIRED)
find_package(PkgConfig REQUIRED)
if(TESTWAKE_WATCH)
  set(seccomp libseccomp>=2.5)
endif()
pkg_check_modules(Libraries REQUIRED IMPORTED_TARGET
  libgit2>=1.1 libcrypto>=3 yaml-0.1 pugixml re2 libzstd libxxhash hiredis ${seccomp})
pkg_check_modules(Toml REQUIRED IMPORTED_TARGET tomlplusplus)
pkg_check_modules(Sqlite REQUIRED IMPORTED_TARGET sqlite3>=3.16)

add_library(testwake_libraries INTERFACE)
target_link_libraries(testwake_libraries INTERFACE
  Threads::Threads CLI11::CLI11 nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})

# Sets `result` to the arguments that link the libraries from their archives, or to nothing where
# this system's archives do not link.
function(find_static_link result)
  set(${result} "" PARENT_SCOPE)
  set(link "")
  foreach(name IN LISTS Libraries_STATIC_LIBRARIES)
    # The C library's own parts, and Kerberos, which has no archive.
    if(name MATCHES "^(c|m|dl|rt|pthread|.*krb5.*|k5crypto|com_err)$")
      continue()
    endif()
    find_library(archive_of_${name} lib${name}.a HINTS ${Libraries_STATIC_LIBRARY_DIRS})
    if(NOT archive_of_${name})
      return()
    endif()
    list(APPEND link ${archive_of_${name}})
  endforeach()
  # libgit2 is never asked to fetch. Its Kerberos calls cannot be reached, and setting up TLS, which
  # parses every certificate, would take longer than all else in a cached run.
  foreach(symbol GSS_C_NT_HOSTBASED_SERVICE gss_delete_sec_context gss_display_status gss_import_name
      gss_indicate_mechs gss_init_sec_context gss_release_buffer gss_release_name gss_release_oid_set)
    list(APPEND options -Wl,--defsym=${symbol}=0)
  endforeach()
  # libgcc stays shared: glibc unwinds std::call_once with that copy, and aborts beside a second one.
  set(link -Wl,--start-group ${link} -Wl,--end-group ${options} -static-libstdc++
    -Wl,--gc-sections,--as-needed)

  include(CheckCXXSourceCompiles)
  set(CMAKE_REQUIRED_INCLUDES ${Libraries_INCLUDE_DIRS})
  set(CMAKE_REQUIRED_LIBRARIES ${link} Threads::Threads ${CMAKE_DL_LIBS})
  check_cxx_source_compiles([[
    #include <git2.h>
    #include <re2/re2.h>
    int main() { return git_libgit2_init() + RE2("").ok(); }]] archives_link)
  if(archives_link)
    foreach(step git_mbedtls_stream_global_init git_openssl_stream_global_init
        git_transport_ssh_global_init)
      list(APPEND link -Wl,--wrap=${step},--defsym=__wrap_${step}=testwake_skip_transport)
    endforeach()
    # See src/base/older_glibc.cpp.
    list(APPEND link -Wl,--wrap=arc4random,--defsym=__wrap_arc4random=testwake_random_word)
    set(${result} ${link} -Wl,--undefined=testwake_skip_transport,--undefined=testwake_random_word
      PARENT_SCOPE)
  endif()
endfunction()

if(TESTWAKE_SELF_CONTAINED)
  find_static_link(static_link)
endif()
# SQLite's archive runs no code at start. Its shared library is loaded on use.
if(static_link)
  find_library(archive_of_sqlite3 libsqlite3.a HINTS ${Sqlite_STATIC_LIBRARY_DIRS})
endif()
if(static_link AND archive_of_sqlite3)
  list(APPEND static_link ${archive_of_sqlite3} ${CMAKE_DL_LIBS})
  set(links_sqlite ON)
elseif(TESTWAKE_LINK_REMOTE_LIBRARIES)
  target_link_libraries(testwake_libraries INTERFACE PkgConfig::Sqlite)
  set(links_sqlite ON)
endif()
if(links_sqlite)
  target_compile_definitions(testwake_libraries INTERFACE TESTWAKE_LINK_SQLITE)
endif()
target_include_directories(testwake_libraries SYSTEM INTERFACE ${Sqlite_INCLUDE_DIRS})

if(static_link)
  target_link_libraries(testwake_libraries INTERFACE spdlog::spdlog_header_only ${static_link})
  target_include_directories(testwake_libraries SYSTEM INTERFACE
    ${Libraries_INCLUDE_DIRS} ${Toml_INCLUDE_DIRS})
  target_compile_definitions(testwake_libraries INTERFACE FMT_HEADER_ONLY)
else()
  if(TESTWAKE_SELF_CONTAINED)
    message(NOTICE "Some libraries have no usable archive here, so testwake will load them at start.")
  endif()
  target_link_libraries(testwake_libraries INTERFACE
    spdlog::spdlog PkgConfig::Libraries)
  target_include_directories(testwake_libraries SYSTEM INTERFACE ${Toml_INCLUDE_DIRS})
endif()
