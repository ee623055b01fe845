# Source this in bash, after `make build`, to use the package from the checkout. Edits apply at once; a new
# file needs `make build` again.
_tpdnet_root="$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)"
source "$_tpdnet_root/.venv/bin/activate"
if [ -d "$VIRTUAL_ENV/share/ament_index" ]; then # the ROS wheels
    export AMENT_PREFIX_PATH="$VIRTUAL_ENV${AMENT_PREFIX_PATH:+:$AMENT_PREFIX_PATH}"
fi
# Package by package, because colcon's install/setup.bash fails in a path with a space.
for _tpdnet_setup in "$_tpdnet_root"/install/*/share/*/package.bash; do
    if [ -f "$_tpdnet_setup" ]; then source "$_tpdnet_setup"; fi
done
unset _tpdnet_root _tpdnet_setup
