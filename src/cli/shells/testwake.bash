# Completion of testwake for bash 4.4 and later. testwake reads the line, and quotes its answers.
# shellcheck shell=bash

_testwake() {
  local program=$1 answer
  [[ $program == \~/* ]] && program=$HOME/${program#*/}
  mapfile -d '' answer < <("$program" __complete bash "${COMP_LINE:0:COMP_POINT}" "$2" 2>/dev/null)
  COMPREPLY=("${answer[@]:1}")
  case ${answer[0]-} in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
    *) if [[ ${COMPREPLY[0]-} == */ ]]; then compopt -o nospace; fi ;;
  esac
}

complete -F _testwake testwake
