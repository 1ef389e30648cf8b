# ctxwatchd: keeps $CTXWATCHD_PROMPT and its kin current, with builtins only. Runs in bash 3.2 and up.
# In ~/.bashrc:  eval "$(ctxwatchd init bash)"

_ctxwatchd_file=@PROMPT_FILE@

# Whether a symbolic link lies on the way to $PWD.
_ctxwatchd_linked() {
    local folder=${PWD-}
    while [[ $folder == */* ]]; do
        [[ -L $folder ]] && return 0
        folder=${folder%/*}
    done
    return 1
}

# Whether $1 is a real parent of the working directory, or that itself. `pwd -P` would need a subshell.
_ctxwatchd_inside() {
    local folder=.
    until [[ $folder -ef $1 ]]; do
        [[ -d $folder/.. && ! $folder -ef $folder/.. ]] || return 1
        folder=$folder/..
    done
}

# Whether two paths name one folder. On macOS it can be entered in another letter case.
_ctxwatchd_same() {
    [[ $1 == "$2" ]] && return 0
    local was=-u alike=''
    shopt -q nocasematch && was=-s
    shopt -s nocasematch
    [[ $1 == "$2" ]] && alike=1
    shopt "$was" nocasematch
    [[ -n $alike && $1 -ef $2 ]]
}

_ctxwatchd_read() {
    local here=${PWD%/}/ IFS=' ' name version pid percent level mark reach project linked='' tally='' color
    read -r name version pid || return 0
    [[ $name == ctxwatchd && $version == 1 && $pid == [123456789]* && $pid != *[!0123456789]* ]] || return 0
    builtin kill -0 "$pid" || return 0
    [[ -f ${_ctxwatchd_file%/*}/all.txt ]] && read -r tally <"${_ctxwatchd_file%/*}/all.txt"
    [[ $tally == *[![:alnum:]\ ]* ]] || CTXWATCHD_ALL=$tally
    _ctxwatchd_linked && linked=1
    while read -r percent level mark reach project; do
        [[ $project == /* && -n $percent && $percent != *[!0123456789]* && ${#percent} -le 3 ]] || continue
        case $reach$linked in
            below) _ctxwatchd_same "${here:0:${#project}}" "$project" || continue ;;
            exact) _ctxwatchd_same "$here" "$project" || continue ;;
            below1) _ctxwatchd_inside "$project" || continue ;;
            exact1) [[ . -ef $project ]] || continue ;;
            *) continue ;;
        esac
        case $level in danger) color=31 ;; caution) color=33 ;; *) color=32 ;; esac
        CTXWATCHD_PROMPT="ctx $percent%"
        # \001 and \002 tell readline that what lies between them takes no room.
        CTXWATCHD_PROMPT_COLOR=$'\001\033['$color$'m\002'$CTXWATCHD_PROMPT
        if [[ $mark == stuck ]]; then
            CTXWATCHD_PROMPT+=' stuck'
            CTXWATCHD_PROMPT_COLOR+=$' \001\033[1;31m\002stuck'
        fi
        CTXWATCHD_PROMPT_COLOR+=$'\001\033[0m\002'
        case $level$mark in
            danger* | *stuck) CTXWATCHD_PROMPT_DANGER=$CTXWATCHD_PROMPT ;;
            caution*) CTXWATCHD_PROMPT_CAUTION=$CTXWATCHD_PROMPT ;;
            *) CTXWATCHD_PROMPT_HEALTHY=$CTXWATCHD_PROMPT ;;
        esac
        [[ -z ${NO_COLOR-} ]] || CTXWATCHD_PROMPT_COLOR=$CTXWATCHD_PROMPT
        return 0
    done
    return 0
}

_ctxwatchd_prompt() {
    local status=$?
    export CTXWATCHD_PROMPT='' CTXWATCHD_ALL=''  # for prompts that another program draws
    export CTXWATCHD_PROMPT_HEALTHY='' CTXWATCHD_PROMPT_CAUTION='' CTXWATCHD_PROMPT_DANGER=''
    CTXWATCHD_PROMPT_COLOR=''
    if [[ -f $_ctxwatchd_file ]]; then
        _ctxwatchd_read 2>/dev/null <"$_ctxwatchd_file" || :
    fi
    return "$status"
}

# Ours goes first, so that a hook which builds the prompt sees the present value.
if [[ ${PROMPT_COMMAND[*]-} != *_ctxwatchd_prompt* ]]; then
    if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 501)); then
        # Each element of the array is given the command's own $? and $PIPESTATUS.
        PROMPT_COMMAND=(_ctxwatchd_prompt ${PROMPT_COMMAND[@]+"${PROMPT_COMMAND[@]}"})
    else
        PROMPT_COMMAND=_ctxwatchd_prompt$'\n'${PROMPT_COMMAND-}
    fi
fi
_ctxwatchd_prompt
