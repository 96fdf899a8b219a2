#compdef bootfarm
# Commands and flags come from the program's own help. Anything else is a file.

local -a choices
if (( CURRENT == 2 )); then
    choices=(${(f)"$($words[1] --help | sed -n '/^Subcommands:/,/^$/s/^  \([a-z]\+\) \+/\1:/p')"})
    _describe command choices
elif [[ $PREFIX == -* ]]; then
    compadd -- ${(f)"$($words[1] $words[2] --help 2>/dev/null | sed -n 's/^  \(-.,\)\?\(--[a-z-]\+\).*/\2/p')"}
else
    _files
fi
