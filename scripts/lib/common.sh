# shellcheck shell=bash
# What every script starts with: strict mode, the checkout as the working folder, and the tools
# that scripts/setup fetched.

set -euo pipefail
shopt -s inherit_errexit

TEAMSTACK_HOME=$(realpath -m "${TEAMSTACK_HOME:-${XDG_DATA_HOME:-$HOME/.local/share}/teamstack}")
export TEAMSTACK_HOME
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

user_path=$PATH
[[ -x $TEAMSTACK_HOME/rust/bin/cargo ]] && PATH=$TEAMSTACK_HOME/rust/bin:$PATH
PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin:$TEAMSTACK_HOME/tools/bin

say() { printf '%s: %s\n' "${0##*/}" "$*" >&2; }

die() {
  say "$*"
  exit 1
}

have() { command -v "$1" >/dev/null; }

# Whether the user's own shell, without our additions, finds a program.
user_has() { PATH=$user_path command -v "$1" >/dev/null; }

# Where cargo puts what it builds.
target_dir() { realpath -m "${CARGO_TARGET_DIR:-target}"; }
