"""UNO objects from any Python. `import uno` works only in the Python that LibreOffice was built for, so that one
runs relay.py, and each object here stands for one held there."""

import json
import os
import subprocess
import sys
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, Any

from xlrnn.book.live.calc.installation import uno_python
from xlrnn.errors import WorkbookTrouble
from xlrnn.messages import tr

LONGEST_CALL_SECONDS = 300.0

# A child of ours must not get the terminal's Ctrl-C, which only ends the training, nor open a console window.
APART: dict[str, Any] = {"process_group": 0}
if sys.platform == "win32":
    APART = {"creationflags": subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP}


class CalcError(Exception):
    """Calc refused a call, or is gone."""


def office_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in ("PYTHONHOME", "PYTHONPATH")}


class Bridge:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [uno_python(), Path(__file__).with_name("relay.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=office_environment(),
            **APART,
        )
        self.close = weakref.finalize(self, _end, self._process)
        self._replies: SimpleQueue[bytes] = SimpleQueue()
        threading.Thread(target=_forward, args=(self._process.stdout, self._replies), daemon=True).start()
        self._lock = threading.Lock()
        self._serial = 0
        self._main_queue: Remote | None = None
        self.released: list[int] = []
        self.methods: set[str] = set()  # names known to be methods need no round trip before the call
        self.uno: Any = Remote(self, 0)
        self.relay: Any = Remote(self, 1)
        self.context: Any = None

    def connect(self, pipe: str) -> bool:
        try:
            local = self.uno.getComponentContext()
        except CalcError:
            cause = tr("its Python, {python}, cannot import uno", python=uno_python())
            next_step = tr("Install its Python support (python3-uno on Debian)")
            raise WorkbookTrouble("LibreOffice", cause, next_step) from None
        resolver = local.ServiceManager.createInstanceWithContext("com.sun.star.bridge.UnoUrlResolver", local)
        with suppress(CalcError):
            self.context = resolver.resolve(f"uno:pipe,name={pipe};urp;StarOffice.ComponentContext")
        return self.context is not None

    def service(self, name: str) -> Any:
        return self.context.ServiceManager.createInstanceWithContext(name, self.context)

    def struct(self, kind: str, /, **fields: Any) -> Any:
        struct = self.uno.createUnoStruct(f"com.sun.star.{kind}")
        for name, value in fields.items():
            setattr(struct, name, value)
        return struct

    def properties(self, **values: Any) -> list[Any]:
        return [self.struct("beans.PropertyValue", Name=name, Value=value) for name, value in values.items()]

    @contextmanager
    def on_main_thread(self) -> Iterator[None]:
        """Slower, but opening or closing a window, or importing a sheet, can hang or crash Calc on any other thread."""
        before, self._main_queue = self._main_queue, self.service("com.sun.star.awt.AsyncCallback")
        try:
            yield
        finally:
            self._main_queue = before

    def request(self, operation: str, target: "Remote", name: str, *arguments: Any) -> Any:
        with self._lock:
            self._serial += 1
            released = [self.released.pop() for _ in range(len(self.released))]
            self._send([self._serial, released, self._main_queue, operation, target, name, arguments])
            serial = None
            while serial != self._serial:  # Ctrl-C may have left an earlier reply unread
                serial, failure, result = json.loads(self._receive(), object_hook=self._revive)
        if failure == "AttributeError":
            raise AttributeError(result)
        if failure:
            raise CalcError(f"{failure}: {result}")
        return result

    def _send(self, request: list[Any]) -> None:
        assert self._process.stdin
        line = json.dumps(request, default=_handle_of).encode() + b"\n"
        try:
            self._process.stdin.write(line)
            self._process.stdin.flush()
        except (OSError, ValueError):
            raise CalcError(tr("the connection is closed")) from None

    def _receive(self) -> bytes:
        try:
            line = self._replies.get(timeout=LONGEST_CALL_SECONDS)
        except Empty:
            line = b""
        if not line:
            self.close()
            raise CalcError(tr("Calc does not answer"))
        return line

    def _revive(self, found: dict[str, Any]) -> Any:
        if "handle" in found:
            return Remote(self, found["handle"])
        self.methods.add(found["method"])
        return None


class Remote:
    """A UNO object or struct. Its properties and methods are used as in LibreOffice's own Python."""

    _bridge: Bridge
    _handle: int

    def __init__(self, bridge: Bridge, handle: int) -> None:
        vars(self).update(_bridge=bridge, _handle=handle)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        value = None if name in self._bridge.methods else self._bridge.request("get", self, name)
        return partial(self._bridge.request, "call", self, name) if name in self._bridge.methods else value

    def __setattr__(self, name: str, value: Any) -> None:
        self._bridge.request("set", self, name, value)

    def __del__(self) -> None:
        self._bridge.released.append(self._handle)


def _handle_of(thing: Any) -> dict[str, int]:
    if not isinstance(thing, Remote):
        raise TypeError(f"a {type(thing).__name__} cannot be sent to Calc")
    return {"handle": thing._handle}


def _forward(lines: IO[bytes], replies: SimpleQueue[bytes]) -> None:
    with lines:
        for line in lines:
            replies.put(line)
    replies.put(b"")


def _end(relay: subprocess.Popen[bytes]) -> None:
    assert relay.stdin
    relay.kill()
    with suppress(OSError):
        relay.stdin.close()
    relay.wait()
