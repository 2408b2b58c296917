# PyInstaller's description of the self-contained app, for Linux, Windows and macOS. build.py runs it.
import sys
from importlib.metadata import entry_points, version
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

HERE = Path(SPECPATH)
ROOT = HERE.parents[1]
ICON = None if sys.platform == "linux" else str(ROOT / "build" / "annotator.png")
# Qt's plug-ins would bring these in. The window has no use for them.
UNUSED = ("Qt6Pdf", "Qt6VirtualKeyboard", "qtvirtualkeyboard", "qpdf")
# The tests put these into the same environment, and optional imports in our dependencies would bring them in.
TEST_ONLY = ["pyarrow", "pytest", "hypothesis", "mypy", "babel", "openpyxl"]
TEST_ONLY += ["charset_normalizer", "datasets", "fsspec", "networkx", "requests", "tqdm", "urllib3", "yaml"]
TEST_ONLY += ["playwright", "greenlet"]
# keyring finds its back ends by its metadata, so no import names them.
KEYRINGS = [entry.module for entry in entry_points(group="keyring.backends")]
LOADED_BY_NAME = [one for name in ("annotator", "ijson", "ziamath", "ziafont") for one in collect_submodules(name)]

found = Analysis(
    [str(HERE / "launch.py")],
    pathex=[str(ROOT)],
    datas=[
        (str(ROOT / "resources"), "annotator/resources"),
        (str(ROOT / "guidelines"), "annotator/guidelines"),
        *copy_metadata("annotator"),
        *copy_metadata("keyring"),
        *copy_metadata("sentencex"),
        *(one for name in ("ziamath", "ziafont", "latex2mathml", "chardet") for one in collect_data_files(name)),
    ],
    hiddenimports=[*LOADED_BY_NAME, *KEYRINGS],
    excludes=["tkinter", "setuptools", *TEST_ONLY],
    module_collection_mode={"annotator": "pyz+py"},  # A study's kept figures are stamped with the sources' hash.
)
binaries, datas = (
    [one for one in part if not any(word in Path(one[0]).as_posix() for word in UNUSED)]
    for part in (found.binaries, found.datas)
)
archive = PYZ(found.pure)


def program(name, console):
    return EXE(archive, found.scripts, exclude_binaries=True, name=name, console=console, icon=ICON, upx=False)


if sys.platform == "win32":  # One for a double click, which opens no console, and one for commands.
    programs = [program("Annotator", False), program("annotator-cli", True)]
else:
    programs = [program("annotator", sys.platform == "linux")]
folder = COLLECT(*programs, binaries, datas, name="annotator", upx=False)

if sys.platform == "darwin":
    kinds = [
        {"CFBundleTypeName": f"Annotator {kind}", "CFBundleTypeExtensions": [kind], "CFBundleTypeRole": "Editor"}
        for kind in ("study", "packet", "invitation")
    ]
    BUNDLE(
        folder,
        name="Annotator.app",
        icon=ICON,
        bundle_identifier="annotator.app",
        version=version("annotator"),
        info_plist={"CFBundleDocumentTypes": kinds, "NSHighResolutionCapable": True},
    )
