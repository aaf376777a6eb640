#!/usr/bin/env bash
# Bash completion for cltape. Commands and options come from its --help, so they are never stale.

_cltape_offer() {
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -W "$*" -- "$cur")
}

# What follows `record` or `run` and its options is another program's command line.
_cltape_program() {
    local i
    for ((i = 2; i < COMP_CWORD; i++)); do
        if [[ ${COMP_WORDS[i]} == -- ]]; then
            _command_offset $((i + 1))
            return 0
        fi
    done
    return 1
}

_cltape() {
    local cur prev words cword help drivers=(/etc/OpenCL/vendors/*.icd)
    [[ ${COMP_WORDS[1]-} =~ ^(record|run)$ ]] && _cltape_program && return
    _init_completion -n = || return
    local cltape=${words[0]/#\~/$HOME} command=${words[1]}
    if ((cword == 1)) || [[ $command == help ]]; then
        _cltape_offer "$("$cltape" --help | awk '/^  /{print $1}')" --help --version
        return
    fi
    help=$("$cltape" help "$command" 2>/dev/null | grep -E '^  -')
    if [[ $cur == -* ]]; then
        _cltape_offer "$(grep -oE '^  (-., )?--[a-z-]+' <<<"$help" | grep -oE -- '--.*')"
    elif [[ $prev == -* && $help =~ \ "$prev"(,\ --[a-z-]+)?=([^[:space:]]+) ]]; then
        [[ ${BASH_REMATCH[2]} == TARGET ]] && _cltape_offer cpu gpu "${drivers[@]##*/}"
        _filedir
    else
        case $command in
        suite) _filedir -d ;;
        merge | query | errors | record | run | bisect) _filedir ;;
        *) _filedir cltape ;;
        esac
    fi
}

complete -F _cltape cltape
