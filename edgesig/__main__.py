"""`python -m edgesig`. The daemon, as its unit starts it, does without the command line's 2 MB of memory."""

import sys
from pathlib import Path

from edgesig.errors import EdgesigError
from firmware_io.errors import PenError


def serve(config: Path | None) -> None:
    from edgesig.daemon.launching import launch

    try:
        launch(config)
    except (EdgesigError, PenError, OSError) as error:
        from edgesig.cli.output import FAULT, complain

        if isinstance(error, OSError) and error.filename:
            complain(f"{error.filename}: {error.strerror}")
        else:
            complain(str(error))
        sys.exit(FAULT)


match sys.argv[1:]:
    case ["serve"]:
        serve(None)
    case ["serve", "--config", path]:
        serve(Path(path))
    case _:
        from edgesig.cli.main import main

        main()
