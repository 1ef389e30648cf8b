# ctxwatchd: keeps $CTXWATCHD_PROMPT and its kin current, with builtins only.
# In ~/.config/fish/config.fish:  ctxwatchd init fish | source

set -g _ctxwatchd_file @PROMPT_FILE@
set -g _ctxwatchd_processes /proc

# fish has no builtin `kill`. Where there is no /proc, as on macOS, the file's age tells: the daemon keeps it fresh.
function _ctxwatchd_alive --argument-names pid
    if test -d $_ctxwatchd_processes/self
        test -O $_ctxwatchd_processes/$pid
    else if builtin --query path
        set -l age (path mtime --relative -- $_ctxwatchd_file 2>/dev/null)
        test -n "$age"; and test $age -le 90
    else
        return 1
    end
end

function _ctxwatchd_read
    read --local --delimiter ' ' name version_ pid; or return
    string match --quiet --regex -- '^ctxwatchd 1 [1-9][0-9]*$' "$name $version_ $pid"; or return
    _ctxwatchd_alive $pid; or return
    set -l file (string replace --regex -- 'prompt.txt$' all.txt $_ctxwatchd_file | string collect)
    if test -f $file; and test -r $file; and read --local tally <$file
        string match --quiet --regex -- '^[a-z0-9 ]+$' "$tally"; and set -g CTXWATCHD_ALL $tally
    end
    set -l here (builtin pwd -P 2>/dev/null | string collect); or return
    test "$here" = /; or set here "$here/"
    while read --local --delimiter ' ' percent level mark reach project
        # Compared as text: a pattern would give meaning to a * in the path.
        set -l start "$here"
        test "$reach" = below; and set start (string sub --length (string length -- "$project") -- "$here")
        if test "$start" != "$project"
            # On macOS a folder can be entered in another letter case.
            set -l lowered (string lower -- "$start" "$project")
            test "$lowered[1]" = "$lowered[2]"; and test "$start" -ef "$project" 2>/dev/null; or continue
        end
        string match --quiet --regex -- '^[0-9]{1,3} /' "$percent $project"; or continue
        set -l color 32
        test "$level" = caution; and set color 33
        test "$level" = danger; and set color 31
        set -g CTXWATCHD_PROMPT "ctx $percent%"
        # fish measures the prompt itself, so the escapes need no marks.
        set -g CTXWATCHD_PROMPT_COLOR \e"[$color"m$CTXWATCHD_PROMPT
        if test "$mark" = stuck
            set -g CTXWATCHD_PROMPT "$CTXWATCHD_PROMPT stuck"
            set -g CTXWATCHD_PROMPT_COLOR "$CTXWATCHD_PROMPT_COLOR "\e"[1;31mstuck"
        end
        set -g CTXWATCHD_PROMPT_COLOR $CTXWATCHD_PROMPT_COLOR\e"[0m"
        switch "$level$mark"
            case 'danger*' '*stuck'
                set -g CTXWATCHD_PROMPT_DANGER $CTXWATCHD_PROMPT
            case 'caution*'
                set -g CTXWATCHD_PROMPT_CAUTION $CTXWATCHD_PROMPT
            case '*'
                set -g CTXWATCHD_PROMPT_HEALTHY $CTXWATCHD_PROMPT
        end
        test -n "$NO_COLOR"; and set -g CTXWATCHD_PROMPT_COLOR $CTXWATCHD_PROMPT
        return
    end
end

# fish restores $status after an event handler, and defining one again replaces it.
function _ctxwatchd_prompt --on-event fish_prompt
    for name in PROMPT ALL PROMPT_HEALTHY PROMPT_CAUTION PROMPT_DANGER
        set -gx CTXWATCHD_$name '' # exported for prompts that another program draws
    end
    set -g CTXWATCHD_PROMPT_COLOR ''
    if test -f $_ctxwatchd_file; and test -r $_ctxwatchd_file
        _ctxwatchd_read <$_ctxwatchd_file
    end
    return 0
end

_ctxwatchd_prompt
