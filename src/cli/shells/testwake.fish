# Completion of testwake for fish 3.4 and later.

function __testwake_complete
    set -l typed (commandline --current-token --cut-at-cursor | string collect)
    commandline --current-process --cut-at-cursor | string collect | read --null --tokenize --list --local words
    test -n "$typed"; or set --append words ''
    set -l program (string replace --regex '^~/' "$HOME/" -- $words[1])
    type --query -- $program; or return
    set -l answer ($program __complete fish $words[2..] 2>/dev/null | string split0)
    switch "$answer[1]"
        case files
            # A command that has no completions gets fish's own for files.
            complete --do-complete "__testwake_any_file $typed"
        case folders
            complete --do-complete "__testwake_any_file $typed" | string match -- '*/'
        case '*'
            string join0 -- $answer[2..] | string split0
    end
end

complete --command testwake --no-files --arguments '(__testwake_complete)'
