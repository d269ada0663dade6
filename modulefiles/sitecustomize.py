"""Written by kiln. Makes Python read the .pth files of the site-packages folder beside this one.

Python reads none in a folder of PYTHONPATH. It does import the first sitecustomize that it finds there.
This one then imports the next, so that those of other modules and of Python itself still run.
"""
import os
import site
import sys


def _read_pth_files():
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != here]
    above = os.path.dirname(here)
    packages = os.path.join(above, "site-packages")
    # Every Python that the user starts sees PYTHONPATH, and the packages are for one version.
    if os.path.basename(above).rstrip("t") == "python%d.%d" % sys.version_info[:2] and packages in sys.path:
        before = list(sys.path)
        site.addsitedir(packages)
        # The folders that they name go before the system's packages, as the module's own do.
        added = [folder for folder in sys.path if folder not in before]
        sys.path[:] = [folder for folder in sys.path if folder in before]
        place = sys.path.index(packages) + 1
        sys.path[place:place] = added

    this = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if "sitecustomize" not in str(error):
            raise
    finally:
        sys.modules.setdefault("sitecustomize", this)


_read_pth_files()
