# shellcheck shell=bash
# Completion for riffle. It asks the binary's own help, so it knows every command and option.

_riffle() {
  local word=$2 previous=$3 help choices
  if ((COMP_CWORD == 1)); then
    choices=$("$1" --help | sed -n '/^Subcommands:/,$s/^  \([a-z]\+\).*/\1/p')
    choices+=' --help --version'
  else
    help=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null)
    if [[ $word == -* ]]; then
      choices=$(sed -n 's/^  \(-.,\)\?\(--[a-z-]\+\).*/\2/p' <<<"$help")
    else
      choices=$(grep -F -- "  $previous " <<<"$help" | grep -Eo -m1 '[a-z]+(\|[a-z]+)+')
    fi
  fi
  mapfile -t COMPREPLY < <(compgen -W "${choices//|/ }" -- "$word")
}

complete -o default -F _riffle riffle
