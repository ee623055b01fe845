"""`python -m tpdnet_core COMMAND`, the form that torchrun starts."""

import sys

from tpdnet_core.cli.main import main

sys.exit(main())
