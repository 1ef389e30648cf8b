# ctxwatchd: keeps $CTXWATCHD_PROMPT and its kin current, with builtins only.
# In ~/.zshrc:  eval "$(ctxwatchd init zsh)"

typeset -g _ctxwatchd_file=@PROMPT_FILE@

_ctxwatchd_read() {
    local IFS=' ' name version pid percent level mark reach project start color tally here=${${PWD:A}%/}/
    read -r name version pid || return 0
    [[ $name == ctxwatchd && $version == 1 && $pid == <1-> ]] || return 0
    builtin kill -0 $pid || return 0
    [[ -f ${_ctxwatchd_file:h}/all.txt ]] && read -r tally <${_ctxwatchd_file:h}/all.txt
    [[ $tally == *[^a-z0-9\ ]* ]] || CTXWATCHD_ALL=$tally
    while read -r percent level mark reach project; do
        [[ $project == /* && $percent == <0-999> ]] || continue
        [[ $reach == below ]] && start=${here[1,$#project]} || start=$here
        # On macOS a folder can be entered in another letter case.
        [[ $start == "$project" || ( ${start:l} == "${project:l}" && $start -ef $project ) ]] || continue
        case $level in
            danger) color=red ;;
            caution) color=yellow ;;
            *) color=green ;;
        esac
        CTXWATCHD_PROMPT="ctx $percent%"
        # Written in prompt escapes, which take no room, and in which a percent sign is doubled.
        if [[ -n ${NO_COLOR-} ]]; then
            CTXWATCHD_PROMPT_COLOR="ctx $percent%%"
            [[ $mark != stuck ]] || CTXWATCHD_PROMPT_COLOR+=' stuck'
        else
            CTXWATCHD_PROMPT_COLOR="%F{$color}ctx $percent%%%f"
            [[ $mark != stuck ]] || CTXWATCHD_PROMPT_COLOR+=' %B%F{red}stuck%f%b'
        fi
        [[ $mark != stuck ]] || CTXWATCHD_PROMPT+=' stuck'
        case $level$mark in
            danger* | *stuck) CTXWATCHD_PROMPT_DANGER=$CTXWATCHD_PROMPT ;;
            caution*) CTXWATCHD_PROMPT_CAUTION=$CTXWATCHD_PROMPT ;;
            *) CTXWATCHD_PROMPT_HEALTHY=$CTXWATCHD_PROMPT ;;
        esac
        return 0
    done
    return 0
}

# zsh gives every precmd hook the command's own $?, and skips the rest if one fails.
_ctxwatchd_prompt() {
    emulate -L zsh
    typeset -gx CTXWATCHD_PROMPT='' CTXWATCHD_ALL=''  # exported for prompts that another program draws
    typeset -gx CTXWATCHD_PROMPT_HEALTHY='' CTXWATCHD_PROMPT_CAUTION='' CTXWATCHD_PROMPT_DANGER=''
    typeset -g CTXWATCHD_PROMPT_COLOR=''
    if [[ -f $_ctxwatchd_file ]]; then
        _ctxwatchd_read 2>/dev/null <$_ctxwatchd_file
    fi
    return 0
}

# Ours goes first, so that a hook which builds the prompt sees the present value.
() {
    emulate -L zsh
    typeset -ga precmd_functions
    precmd_functions=(_ctxwatchd_prompt ${precmd_functions:#_ctxwatchd_prompt})
}
_ctxwatchd_prompt
