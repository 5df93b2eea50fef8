# shellcheck shell=bash
# once NAME CMD... runs CMD unless it has already succeeded with the same arguments, which it notes in $tools.
once() {
  local stamp=${tools:?}/.$1.done
  shift
  [ "$(cat "$stamp" 2>/dev/null)" = "$*" ] && return
  mkdir -p "$tools"
  "$@" >&2
  echo "$*" >"$stamp"
}
