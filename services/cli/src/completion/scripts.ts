// Each asks `tideline __complete`, which prints a candidate a line and then Cobra's directive: ":0" offers files.
export const SCRIPTS = {
  bash: `_tideline() {
  local line
  COMPREPLY=()
  while IFS= read -r line; do
    case $line in
      :0) compopt -o default 2>/dev/null ;;
      :*) ;;
      *) COMPREPLY+=("$line") ;;
    esac
  done < <(tideline __complete -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
  return 0
}
complete -F _tideline tideline
`,
  zsh: `#compdef tideline
_tideline() {
  local -a lines
  lines=("\${(@f)$(tideline __complete -- "\${(@)words[2,CURRENT]}" 2>/dev/null)}")
  if [[ $lines[-1] == :0 ]]; then _files; else compadd -- "\${(@)lines[1,-2]}"; fi
}
if [[ $funcstack[1] == _tideline ]]; then _tideline; else compdef _tideline tideline; fi
`,
  fish: `function __tideline_complete
  set -l current (commandline -ct)
  set -l lines (tideline __complete -- (commandline -opc)[2..] "$current" 2>/dev/null)
  if test "$lines[-1]" = :0
    __fish_complete_path "$current"
  else
    string match -v -- ':*' $lines
  end
end
complete -c tideline -f -a '(__tideline_complete)'
`,
  kubectl: `#!/bin/sh
exec kubectl tideline __complete -- "$@"
`,
};
