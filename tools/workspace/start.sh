# Sourced by the commands in tools/: runs `main` of the module named in $module on the machine's own Python.
python=${PYTHON:-python3}
if ! command -v "$python" >/dev/null; then
    echo "error: $python was not found. Install Python 3.11, 3.12 or 3.13, or name it in PYTHON." >&2
    exit 1
fi
# The version check is here because an old Python cannot parse the modules.
exec "$python" -I -c "
import sys
if sys.version_info < (3, 11):
    sys.exit('error: Python %d.%d is too old. Install Python 3.11, 3.12 or 3.13 and name it in PYTHON.' % sys.version_info[:2])
sys.path.insert(0, sys.argv.pop(1))
from workspace.console import run_main
from workspace.$module import main
run_main(main)
" "$tools" "$@"
