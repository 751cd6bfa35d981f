#!/usr/bin/env bash
# What the lab's scripts share: a set of daemons in namespaces of their own, which all end together.
# The script that sources this sets SELF to its own path and RUN to its state directory, and defines node_main.

LAB=$(realpath -m "${TSLAB_DIR:-${TMPDIR:-/tmp}/throttlescope-lab}")
SPARK_VERSION=4.0.1
# A script may change these two after it has sourced this file.
NAMESPACES=(--mount --net --pid --uts --ipc) PATIENCE_SECONDS=180

usage() { sed -n 's/^#: //p' "$SELF" >&2; exit 2; }
die() { echo "${SELF##*/}: $*" >&2; exit 1; }
wait_for() { # WHAT COMMAND...
  local deadline=$((SECONDS + PATIENCE_SECONDS))
  until ("${@:2}") >/dev/null 2>&1; do # in a subshell, because the command may die
    running || die "it stopped while waiting for $1; see $RUN/log"
    ((SECONDS < deadline)) || die "timed out waiting for $1; see $RUN/log"
    sleep 0.5
  done
}

install_spark() { # DEBIAN_PACKAGE...
  local missing=() package
  for package in "$@" tini iproute2 procps curl jq python3 python3-pip openjdk-17-jre-headless; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  if ((${#missing[@]})); then
    apt-get -qq update
    DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 install --no-install-recommends "${missing[@]}"
  fi
  mkdir -p "$LAB/jobs"
  [[ -d $LAB/spark/pyspark ]] || python3 -m pip install -q --no-deps --no-compile --target "$LAB/spark" pyspark==$SPARK_VERSION
}

start_time() { awk '$3 != "Z" {print $22}' "/proc/$1/stat" 2>/dev/null; }
running() { # sets INIT; the start time guards against a reused process id
  local started
  [[ -f $RUN/init ]] && read -r INIT started <"$RUN/init" && [[ $(start_time "$INIT") == "${started:-none}" ]]
}
status() { if running; then echo "up (init process $INIT)"; else echo down; exit 1; fi; }
inside() {
  running || die "it is down"
  nsenter --target "$INIT" --mount --net --pid --uts --ipc --wdns="$PWD" -- "$@"
}

start_node() { # NAME=VALUE...: the node's whole environment, beside PATH and TSLAB_DIR
  setsid unshare "${NAMESPACES[@]}" --fork --mount-proc --propagation private \
    env -i PATH="$PATH" TSLAB_DIR="$LAB" "$@" tini -- "$SELF" _node </dev/null >"$RUN/log/node.log" 2>&1 &
  until INIT=$(pgrep -P $!); do kill -0 $! 2>/dev/null || die "cannot make namespaces; see $RUN/log"; sleep 0.1; done
  echo "$INIT $(start_time "$INIT")" >"$RUN/init"
}
be_node() {
  [[ $PPID == 1 && $(</proc/1/comm) == tini ]] || die "_node is only for 'up' to call"
  cd "$RUN" || exit
  node_main
  wait -n # if one daemon ends, the whole node ends
}
stop_node() {
  # When a PID namespace's init ends, the kernel ends all else in it; its mounts and links go too.
  if running; then kill -KILL "$INIT"; fi
  local deadline=$((SECONDS + 60))
  while running; do ((SECONDS < deadline)) || die "process $INIT did not end"; sleep 0.1; done
}
