#!/usr/bin/env bash
# Starts the emulator, the daemon and the live view, and ends all three on Ctrl-C. Nothing that it records is kept.
# Usage: demo.sh BIN_DIR [SETTINGS]
set -euo pipefail

bin=${1:?Usage: demo.sh BIN_DIR [SETTINGS]}
config=${2:-$(dirname "$0")/../config/examples/demo.json}
listen=$(sed -n 's/.*"port": *"\([^"]*\)".*/\1/p' "$config")
logs=$(mktemp -d)
pids=()

# In the reverse order, so that the daemon can stop the unit.
finish() {
  trap '' INT TERM HUP
  for ((i = ${#pids[@]} - 1; i >= 0; i--)); do
    kill "${pids[i]}" 2>/dev/null || true
    # Not `wait`: bash can miss the end of a child that gets the same signal as it does, and then waits for ever.
    while kill -0 "${pids[i]}" 2>/dev/null; do sleep 0.05; done
  done
  if [[ -n ${failed:-} ]]; then
    cat "$logs"/*.log >&2
    echo "The demo has stopped. If a port is in use, end the other demo, or change the ports in $config." >&2
  elif grep -qs "The study has ended" "$logs/eitlab.log"; then
    "$bin/eitlab" dose-response "$logs"/state/eitd/*/recordings/*/ --mark "drug added" || true
  fi
  rm -rf "$logs"
}
trap finish EXIT
trap 'trap "" INT TERM HUP; exit 0' INT TERM HUP

# Usage: launch READY_TEXT PROGRAM ARGUMENT...
launch() {
  local ready=$1 log=$logs/$2.log
  : >"$log"
  # In a session of its own, where the terminal's Ctrl-C does not reach it out of turn.
  setsid "$bin/$2" "${@:3}" >"$log" 2>&1 &
  pids+=($!)
  until grep -q "$ready" "$log"; do
    kill -0 $! 2>/dev/null || { failed=1 && exit 2; }
    sleep 0.1
  done
}

# The emulator logs when it doses a plate.
mark_dosing() {
  until grep -q "Dosed at" "$logs/eitlab.log"; do sleep 0.2; done
  "$bin/eitctl" --config "$config" mark "drug added" >"$logs/mark.log" 2>&1
}

echo "After the baseline, spheroids grow and are dosed: 72 hours in 2 minutes. Ctrl-C ends the demo."
launch "Listening at" eitlab emulate sciospec --listen "$listen" --config "$config"
# A state folder of its own, so that each demo starts anew.
export XDG_STATE_HOME=$logs/state
launch "Measuring" eitd --config "$config"
grep -o "The page is at .*" "$logs/eitd.log" || true
programs=("${pids[@]}")
mark_dosing &
pids+=($!)
"$bin/eitctl" --config "$config" watch --scale 0.2 &
pids+=($!)
wait -n "${programs[@]}" $! || { failed=1 && exit 1; }
