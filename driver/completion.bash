# Bash completion for ingot. Commands, options and ops come from the command itself, so they stay current.
_ingot() {
    local ingot=$1 word=$2 previous=$3 command=${COMP_WORDS[1]} words
    if ((COMP_CWORD == 1)); then
        words="--help --version $("$ingot" --help | sed -n 's/^  \([a-z]\+\) .*/\1/p')"
    elif [[ $previous == --dump-after ]]; then
        words=$("$ingot" compile --help | sed -n 's/^Steps: //p')
    elif [[ $previous == --cpu ]]; then
        words=$("$ingot" compile --help | sed -n 's/^CPUs[^:]*: //p')
    elif [[ $previous == --target ]]; then
        words="x86_64-linux-gnu aarch64-linux-gnu"
    elif [[ $word == -* ]]; then
        words=$("$ingot" "$command" --help 2>/dev/null | sed -n 's/^  \(-., \)\?\(--[a-z-]\+\).*/\2/p')
    elif [[ $command == ops ]]; then
        words=$("$ingot" ops | sed 's/(.*//')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}
complete -o default -F _ingot ingot
