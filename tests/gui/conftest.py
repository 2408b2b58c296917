"""The real window, drawn off screen, and a real sound server whose output can be recorded."""

import gc
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from driver import App, destroy_windows, until


@pytest.fixture(scope="session")
def sound_server():
    """Qt looks for a server once, so this starts before the application does. None where there is no PulseAudio."""
    if sys.platform != "linux" or not shutil.which("pulseaudio"):
        yield None
        return
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        socket = Path(folder) / "socket"
        modules = [
            f"--load=module-native-protocol-unix socket={socket} auth-anonymous=1",
            "--load=module-null-sink sink_name=nul norewinds=1 rate=48000 format=float32le",
        ]
        command = ["pulseaudio", "-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no", *modules]
        own = os.environ | {"HOME": folder, "XDG_RUNTIME_DIR": folder, "DBUS_SESSION_BUS_ADDRESS": "disabled:"}
        with subprocess.Popen(command, env=own, stderr=subprocess.DEVNULL) as server:
            patch.setenv("PULSE_SERVER", f"unix:{socket}")
            try:
                until(lambda: subprocess.run(["pactl", "get-sink-mute", "nul"], capture_output=True).returncode == 0)
                yield socket
            finally:
                server.terminate()


@pytest.fixture(scope="session")
def qapp_args(sound_server):
    if sys.platform == "win32":  # Off screen, Qt does not ask Windows for its fonts.
        os.environ.setdefault("QT_QPA_FONTDIR", str(Path(os.environ["WINDIR"], "Fonts")))
    return ["annotator", "-platform", "offscreen"]


@pytest.fixture
def app(qapp, tmp_path):
    # The collector must not free an earlier test's widgets while Qt builds others. This cannot be done at teardown,
    # when pytest still holds them. What survives is set aside, so that the next collection looks only at what is new.
    destroy_windows()
    gc.collect()
    gc.freeze()
    made = App(tmp_path)
    yield made
    try:
        made.close()
    finally:
        destroy_windows()
