# shellcheck shell=bash
# Wraps the command, so that the manual's lines need no person, browser or other program.
kymo() {
    wait
    if [[ " $* " == *" --pid "* && ! $(command kymo doctor) =~ "context switches"\ +yes ]]; then
        # This machine allows no more than to parse it.
        command kymo "$@" --help
        return
    fi
    case " $* " in
    *" --connect "*)
        # These are only parsed. kymo-tracy-tests connects to real programs.
        command kymo "$@" --help
        ;;
    " view "* | *" --view "* | " demo ")
        local url
        [[ " $* " == *" --no-open "* ]] || set -- "$@" --no-open
        coproc viewer { exec kymo "$@"; }
        local pid=$!
        read -r url <&"${viewer[0]}"
        kill "$pid"
        # A recording ends in good order, and a bare viewer by the signal.
        wait "$pid" || [[ $1 == view ]]
        [[ $url == http://127.0.0.1:* ]]
        ;;
    " diff "*)
        # Noise may be taken for a regression.
        command kymo "$@" || [[ $? == 1 ]]
        ;;
    *) command kymo "$@" ;;
    esac
}
