"""From a result to one HTML file, and its figures as files."""

FIGURE_FILE = (
    r"(relevance|hits|panel-size|confusion|roc|calibration|projection(-\d+)?|prototypes|relevance-matrix|eigenvalues"
    r"|explanation|prototype-search|training|sweep-(error|difference|eigenvalues))\.(svg|pdf)"
)
