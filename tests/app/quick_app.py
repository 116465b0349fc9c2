"""`lvqkit`, whose runs in the app have quick statistics and draw one chart. A run's process imports this file anew."""

import sys
from pathlib import Path

if __name__ == "__main__":
    from lvqkit.cli import main

    main()
else:
    sys.path.append(str(Path(__file__).parents[1]))
    import effort

    effort.set_effort()
    effort.draw_only("roc")
