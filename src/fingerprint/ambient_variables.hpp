// The variables of shells, machines and launchers, as variable_list.hpp reads them.
#pragma once

#include <string_view>

namespace testwake::fingerprint {

// Never in a key. The shell sets the first four anew, the programs that PATH leads to are in the
// key, and the rest are places that differ between clones and users.
inline constexpr std::string_view kPlaceVariables = "_ PWD OLDPWD SHLVL PATH HOME TMPDIR TMP TEMP";

// Each job gets a new place to write to. For a command that names one, only whether it is set
// counts.
inline constexpr std::string_view kScratchVariables = R"(
  GITHUB_OUTPUT GITHUB_ENV GITHUB_PATH GITHUB_STATE GITHUB_STEP_SUMMARY GITHUB_ARTIFACTS RUNNER_TEMP
  AGENT_TEMPDIRECTORY WORKSPACE_TMP XDG_CACHE_HOME XDG_RUNTIME_DIR
)";

// What chooses a version, such as PYENV_VERSION and CONDA_PREFIX, is missing on purpose.
inline constexpr std::string_view kShellVariables = R"(
  USER USERNAME LOGNAME SHELL HOSTNAME MAIL
  PS1 PS2 PS4 PROMPT PROMPT_COMMAND HISTFILE HISTSIZE HISTFILESIZE HISTCONTROL MANPATH INFOPATH
  EDITOR VISUAL PAGER LESS LESSOPEN LESSCLOSE BROWSER LS_COLORS LSCOLORS MOTD_SHOWN
  TERM TERMINFO TERM_PROGRAM TERM_PROGRAM_VERSION TERM_SESSION_ID COLORTERM COLORFGBG COLUMNS LINES
  TTY GPG_TTY GPG_AGENT_INFO TMUX TMUX_PANE STY WINDOW WINDOWID ZELLIJ ZELLIJ_PANE_ID
  ZELLIJ_SESSION_NAME ITERM_SESSION_ID ITERM_PROFILE LC_TERMINAL LC_TERMINAL_VERSION KITTY_PID
  KITTY_WINDOW_ID KITTY_PUBLIC_KEY KITTY_LISTEN_ON WEZTERM_PANE WEZTERM_UNIX_SOCKET
  ALACRITTY_WINDOW_ID ALACRITTY_SOCKET ALACRITTY_LOG GNOME_TERMINAL_SCREEN GNOME_TERMINAL_SERVICE
  KONSOLE_DBUS_SESSION KONSOLE_DBUS_SERVICE KONSOLE_DBUS_WINDOW VTE_VERSION WT_SESSION
  WT_PROFILE_ID WSL_INTEROP SHELL_SESSION_ID STARSHIP_SESSION_KEY ATUIN_SESSION ATUIN_HISTORY_ID
  DIRENV_DIR DIRENV_FILE DIRENV_DIFF DIRENV_WATCHES FNM_MULTISHELL_PATH __MISE_DIFF __MISE_SESSION
  __MISE_ORIG_PATH PYENV_DIR NVM_BIN NVM_INC VIRTUAL_ENV_PROMPT
  VSCODE_GIT_ASKPASS_NODE VSCODE_GIT_ASKPASS_MAIN VSCODE_GIT_ASKPASS_EXTRA_ARGS
  VSCODE_GIT_IPC_HANDLE VSCODE_IPC_HOOK_CLI VSCODE_INJECTION VSCODE_NONCE GIT_ASKPASS GIT_EDITOR
  GIT_PAGER GIT_EXEC_PATH
  SSH_AUTH_SOCK SSH_AGENT_PID SSH_CLIENT SSH_CONNECTION SSH_TTY SUDO_COMMAND SUDO_USER SUDO_UID
  SUDO_GID XAUTHORITY DBUS_SESSION_BUS_ADDRESS SESSION_MANAGER DESKTOP_SESSION DESKTOP_STARTUP_ID
  XDG_CACHE_HOME XDG_RUNTIME_DIR XDG_SESSION_ID XDG_SESSION_TYPE XDG_SESSION_CLASS XDG_SEAT XDG_VTNR
  XDG_ACTIVATION_TOKEN INVOCATION_ID JOURNAL_STREAM SYSTEMD_EXEC_PID MANAGERPID
  SECURITYSESSIONID XPC_SERVICE_NAME XPC_FLAGS __CFBundleIdentifier __CF_USER_TEXT_ENCODING
  MEMORY_PRESSURE_WATCH MEMORY_PRESSURE_WRITE
  _P9K_* P9K_* POWERLEVEL9K_* STARSHIP_* ATUIN_* ITERM_* KITTY_* WEZTERM_* ALACRITTY_* GHOSTTY_*
  KONSOLE_* GNOME_TERMINAL_* ZELLIJ_* TMUX_* VSCODE_GIT_* XDG_SESSION_* LESS_TERMCAP_* __MISE_*
  MISE_SHELL PYENV_SHELL PYENV_HOOK_PATH PYENV_VIRTUALENV_INIT RBENV_SHELL RBENV_DIR RBENV_HOOK_PATH
  NODENV_SHELL GOENV_SHELL JENV_SHELL NVM_CD_FLAGS CONDA_SHLVL CONDA_PROMPT_MODIFIER _CE_CONDA _CE_M
  VIRTUAL_ENV VIRTUAL_ENV_DISABLE_PROMPT _OLD_VIRTUAL_*
)";

// An npm_config_* that a user may set too is listed with the value that the launcher gives it.
inline constexpr std::string_view kLauncherVariables = R"(
  npm_lifecycle_* npm_package_* npm_command npm_execpath npm_node_execpath INIT_CWD
  npm_config_user_agent npm_config_local_prefix npm_config_global_prefix npm_config_npm_version
  PNPM_SCRIPT_SRC_DIR PNPM_PACKAGE_NAME BERRY_BIN_FOLDER YARN_WRAP_OUTPUT COREPACK_ROOT
  COREPACK_ENABLE_DOWNLOAD_PROMPT
  UV UV_RUN_RECURSION_DEPTH MAKELEVEL MFLAGS MAKE_TERMOUT MAKE_TERMERR
)";

// These are a launcher's only where a package manager has started testwake.
inline constexpr std::string_view kPackageScriptVariables = R"(
  NODE COLOR PROJECT_CWD npm_config_call npm_config_argv npm_config_prefix npm_config_init_*
  npm_config_version_* npm_config_save_prefix npm_config_node_gyp=*/node-gyp.js
  npm_config_cache=~/.npm npm_config_userconfig=~/.npmrc npm_config_globalconfig=*/etc/npmrc
  npm_config_globalconfig=*/pnpm/rc npm_config_npm_globalconfig=*/etc/npmrc npm_config_noproxy=
  npm_config_frozen_lockfile= npm_config_ignore_scripts= npm_config_ignore_optional=
  npm_config_bin_links=true npm_config_strict_ssl=true npm_config_registry=*.npmjs.*
  npm_config_registry=*.yarnpkg.* npm_config__jsr_registry=*.jsr.*
  npm_config_verify_deps_before_run=false pnpm_config_verify_deps_before_run=false
  npm_config_loglevel=silent npm_config_reporter=silent
)";

}  // namespace testwake::fingerprint
