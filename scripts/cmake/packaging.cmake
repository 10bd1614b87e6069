# What `cmake --install` puts in place, and how CPack wraps that as a .deb and a tarball.

include(GNUInstallDirs)
set(notices ${PROJECT_BINARY_DIR}/copyright)
# After an install with sudo these are root's, and the folder's owner can only replace them.
install(CODE "file(REMOVE \"${notices}\" \"${PROJECT_BINARY_DIR}/install_manifest.txt\")")
install(TARGETS testwake)
install(FILES CHANGELOG.md LICENSE README.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN __pycache__ EXCLUDE)
install(DIRECTORY docs/schemas DESTINATION ${CMAKE_INSTALL_DATADIR}/testwake)

function(install_completions shell folder name)
  install(FILES src/cli/shells/testwake.${shell} DESTINATION ${CMAKE_INSTALL_DATADIR}/${folder}
    RENAME ${name})
endfunction()
install_completions(bash bash-completion/completions testwake)
install_completions(fish fish/vendor_completions.d testwake.fish)
install_completions(zsh zsh/site-functions _testwake)
# Under /usr, Debian's zsh looks only here.
install_completions(zsh zsh/vendor-completions _testwake)

# The binary writes its own man page, so it must be able to run here.
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  add_custom_command(TARGET testwake POST_BUILD BYPRODUCTS testwake.1 VERBATIM
    COMMAND testwake manual > testwake.1)
  install(FILES ${PROJECT_BINARY_DIR}/testwake.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

# One file of each library whose code ends up in the binary: by its headers, or from its archive.
find_file(toml_header toml++/toml.h HINTS ${Toml_INCLUDE_DIRS})
set(embedded ${CLI11_CONFIG} ${nlohmann_json_CONFIG} ${spdlog_CONFIG} ${fmt_CONFIG} ${toml_header})
if(static_link)
  set(archives ${static_link})
  list(FILTER archives INCLUDE REGEX "\\.a$")
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libstdc++.a
    OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
  list(APPEND embedded ${archives} ${runtime})
endif()

# Gathered when installing, from the system that holds those files. A copy for one's own use can do
# without them, and a package cannot.
install(CODE "
  set(embedded \"${embedded}\")
  execute_process(COMMAND \"${PROJECT_SOURCE_DIR}/scripts/lib/notices.sh\" \${embedded}
    OUTPUT_FILE \"${notices}\" RESULT_VARIABLE failed)
  if(failed AND DEFINED ENV{TESTWAKE_REQUIRE_NOTICES})
    message(FATAL_ERROR \"A package must hold the licence notices of its libraries.\")
  elseif(failed)
    file(REMOVE \"${notices}\")
    message(WARNING \"The libraries' licence notices are left out. Add them before passing this copy on.\")
  endif()")
install(FILES ${notices} TYPE DOC OPTIONAL)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The testwake authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "runs the tests that a change to a monorepo can affect")
set(CPACK_PACKAGE_DESCRIPTION "testwake finds projects and their dependencies from their manifests, tests
those that a change can affect, and replays the results that it already has.")
string(TOLOWER testwake-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}
  CPACK_PACKAGE_FILE_NAME)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# dpkg-shlibdeps cannot see what is loaded on use. Later systems' libcurl4t64 provides libcurl4.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "git, libcurl4 | libcurl3-gnutls")
if(NOT links_sqlite)
  string(APPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS ", libsqlite3-0")
endif()
include(CPack)
