# Source this in bash, after `make build`, to use the package from the checkout.
_tpdnet_root="$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)"
source "$_tpdnet_root/.venv/bin/activate"
if [ -d "$VIRTUAL_ENV/share/ament_index" ]; then # the ROS wheels
    export AMENT_PREFIX_PATH="$VIRTUAL_ENV${AMENT_PREFIX_PATH:+:$AMENT_PREFIX_PATH}"
fi
if [ -f "$_tpdnet_root/install/local_setup.bash" ]; then
    source "$_tpdnet_root/install/local_setup.bash"
fi
unset _tpdnet_root
