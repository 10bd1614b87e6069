#compdef testwake
# Completion of testwake for zsh. Put it on $fpath as _testwake, or source it after compinit.

_testwake() {
  local program=${(Q)words[1]} expl
  local -a answer choices
  [[ $program == \~/* ]] && program=$HOME/${program#*/}
  answer=("${(@0)$("$program" __complete zsh "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)}")
  choices=(${answer[3,-1]})
  [[ -n $answer[2] ]] && compset -P 1 '*='
  case $answer[1] in
    files) _files ;;
    folders) _files -/ ;;
    keywords) _describe 'command or option' choices ;;
    names)
      local result=1
      _description values expl value
      compadd "$expl[@]" -- ${choices:#*/} && result=0
      compadd "$expl[@]" -S '' -- ${(M)choices:#*/} && result=0
      return result
      ;;
    *) return 1 ;;
  esac
}

if [[ $zsh_eval_context[-1] == loadautofunc ]]; then
  _testwake "$@"
else
  compdef _testwake testwake
fi
