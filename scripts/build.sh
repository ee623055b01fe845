#!/usr/bin/env bash
# Creates .venv with the pinned libraries, and builds the ROS package. Quick when nothing has changed.
# With --ros-optional, a machine that cannot have ROS gets the core alone instead of an error.
set -eo pipefail
cd "$(dirname "$0")/.."

fail() {
    echo "error: $*" >&2
    exit 1
}

# Where ROS 2 comes from: "sourced", "wheels" or "none".
if [ "${ROS_VERSION:-}" = 1 ]; then
    fail "ROS 1 is sourced in this shell. Use a shell with ROS 2, or with no ROS at all."
elif [ -n "${ROS_DISTRO:-}" ]; then
    ros=sourced
elif [ "$(uname -sm)" = "Linux x86_64" ]; then
    ros=wheels
else
    ros=none
    advice="no ROS 2 is sourced, and its wheels exist only for Linux x86_64, not for $(uname -sm).
Install ROS 2 Humble or Jazzy, source its setup.bash and try again. Or do without ROS:
    python3 -m venv .venv && .venv/bin/pip install . && .venv/bin/tpdnet predict --help"
    [ "${1:-}" = --ros-optional ] || fail "$advice"
    echo "warning: the node is neither built nor tested: $advice" >&2
fi

# A stock ROS 2 is compiled for the system's Python, whatever comes first on PATH.
if [ -z "${PYTHON:-}" ]; then
    PYTHON=python3
    [ "$ros" = sourced ] && /usr/bin/python3 -c 'import rclpy' 2>/dev/null && PYTHON=/usr/bin/python3
fi
"$PYTHON" -c 'import sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null ||
    fail "Python 3.10 or newer is needed. Name one: make PYTHON=python3.12 ..."

if [ "$ros" != none ]; then
    packages="On Ubuntu or Debian: sudo apt install build-essential cmake python3-dev python3-venv"
    for tool in "${CC:-cc}" "${CXX:-c++}" cmake; do
        command -v "${tool%% *}" >/dev/null || fail "building the messages needs '$tool'. $packages"
    done
    [ -f "$("$PYTHON" -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h" ] ||
        fail "building the messages needs Python's headers. $packages"
fi

made_for=$(cat .venv/made-for 2>/dev/null || true)
if [ -n "$made_for" ] && [ "$made_for" != "${ROS_DISTRO:-no ROS}" ]; then
    fail ".venv was made with $made_for sourced, and this shell has ${ROS_DISTRO:-no ROS}.
Use a shell like the earlier one, or start again: rm -r .venv build install"
fi
if [ -z "$made_for" ]; then # also where .venv was made by hand, and so does not see the system's packages
    options=()
    # The system's packages hold a sourced ROS, and on a Jetson the only torch that can use its GPU.
    if [ "$ros" = sourced ] || { [ "$ros" = none ] && "$PYTHON" -c 'import torch' 2>/dev/null; }; then
        options=(--system-site-packages)
    fi
    "$PYTHON" -m venv "${options[@]}" .venv ||
        fail "cannot create .venv. On Ubuntu or Debian: sudo apt install python3-venv"
fi
echo "${ROS_DISTRO:-no ROS}" >.venv/made-for
(source .venv/bin/activate && [ "$VIRTUAL_ENV" -ef .venv ]) ||
    fail ".venv was made in another folder, and cannot be moved. Start again: rm -r .venv build install"

lists=(-r requirements/python.txt)
[ "$ros" != none ] && lists+=(-r requirements/colcon.txt)
[ "$ros" = wheels ] && lists+=(-r requirements/ros-wheels.txt)
wanted=$(cat requirements/*.txt pyproject.toml | cksum)
if [ "$wanted" != "$(cat .venv/installed 2>/dev/null)" ]; then
    echo "Installing the pinned libraries into .venv. The first time, this takes a few minutes."
    .venv/bin/python -m pip install --quiet "${lists[@]}" --editable '.[train,export]'
    if [ "$ros" = wheels ]; then
        # The wheels name include folders of the machine that built them.
        sed -i 's|"/opt/python/[^"]*"|""|' .venv/share/*/cmake/export_*__rosidl_generator_pyExport.cmake
    fi
    echo "$wanted" >.venv/installed
fi
[ "$ros" = none ] && exit 0

source scripts/env.sh
paths=(.)
[ "$ros" = wheels ] && paths+=(scripts/tf2_msgs)
echo "Building the ROS package."
mkdir -p build
unset MAKEFLAGS # The variables given to our make are not for CMake's.
colcon --log-base build/log build --base-paths "${paths[@]}" --symlink-install \
    --cmake-args -DCMAKE_BUILD_TYPE=Release "-DPython3_EXECUTABLE=$VIRTUAL_ENV/bin/python" \
    >build/colcon.txt 2>&1 || {
    tail -n 25 build/colcon.txt >&2
    fail "colcon could not build the package. Its whole output is in build/colcon.txt."
}
