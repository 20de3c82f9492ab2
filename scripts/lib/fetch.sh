# shellcheck shell=bash
# The package clients that scripts/setup fetches with: apt, pip, and any client of conda-forge.
# The caller provides a temporary folder, `scratch`.

: "${scratch:?}"

can_apt_install() { [[ $EUID == 0 ]] && have apt-get; }

# apt-get, on package lists that are fresh. Without root, the lists are a private copy.
apt_get() {
  have apt-get || die "this needs apt-get, which this machine lacks"
  local options=(-o DPkg::Lock::Timeout=300)
  if ! can_apt_install; then
    mkdir -p "$scratch"/apt/{lists,cache/archives}/partial
    options=(-o "Dir::State::lists=$scratch/apt/lists" -o "Dir::Cache=$scratch/apt/cache")
  fi
  if [[ ! -e $scratch/apt-updated ]]; then
    # One source that cannot be reached need not be the one with our packages.
    apt-get "${options[@]}" -qq update >&2 || say "some of apt's sources did not answer"
    touch "$scratch/apt-updated"
  fi
  DEBIAN_FRONTEND=noninteractive apt-get "${options[@]}" "$@"
}

apt_install() { apt_get install -y -q --no-install-recommends "$@" >&2; }

# apt_unpack DIR PACKAGE...: needs no root, and leaves the system alone.
apt_unpack() {
  local dir=$1 debs deb
  shift
  debs=$(mktemp -d "$scratch/debs.XXXXXX")
  (cd "$debs" && apt_get download -q -o APT::Sandbox::User="$(id -un)" "$@" >&2)
  mkdir -p "$dir"
  for deb in "$debs"/*.deb; do dpkg -x "$deb" "$dir"; done
}

# pip_unpack DIR REQUIREMENT...: without dependencies, and into no Python environment.
pip_unpack() {
  local dir=$1
  shift
  have python3 || die "this needs python3, which this machine lacks"
  if ! python3 -m pip --version &>/dev/null; then
    apt_unpack "$scratch/pip" python3-pip-whl
    local -x PYTHONPATH
    PYTHONPATH=$(find "$scratch/pip" -name 'pip-*.whl')
  fi
  PIP_ROOT_USER_ACTION=ignore python3 -m pip install --no-deps --only-binary :all: --target "$dir" "$@" >&2
}

# conda_create DIR [--no-deps] SPEC...: with the user's client, or else with conda's Python library.
conda_create() {
  local dir=$1 client
  shift
  rm -rf "$dir"
  for client in micromamba mamba conda; do
    if have "$client"; then
      "$client" create -y -q -p "$dir" --override-channels -c conda-forge "$@" >&2
      return
    fi
  done
  [[ -d $scratch/rattler ]] || pip_unpack "$scratch/rattler" 'py-rattler==0.30.*'
  PYTHONPATH=$scratch/rattler python3 -B scripts/lib/conda_create.py "$dir" "$@" >&2
}

# keep DIR NAME: makes DIR into $TEAMSTACK_HOME/NAME in one step, so an interrupted set-up leaves no
# half of anything.
keep() {
  rm -rf "${TEAMSTACK_HOME:?}/$2"
  mv "$1" "$TEAMSTACK_HOME/$2"
}
