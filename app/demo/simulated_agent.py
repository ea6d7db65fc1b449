"""The demo's simulated agent: a second process that does to the demo's stores what their agents might.

It acts once for each line of its input and answers with one. So it ends with the pipe, however the window ends.
"""

import json
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from random import Random

from ebbscope.models.backends.processes import WITHOUT_CONSOLE
from ebbscope.models.core.errors import EbbscopeError, cannot

from .stamp import stamp_of

_TIMEOUT_SECONDS = 10


def act(address: str, turn: int) -> str:
    stamp = stamp_of(address)
    if stamp is None or (known := stamp.store_format) is None:
        raise EbbscopeError(f"The demo did not write {address}, so the simulated agent leaves it alone.")
    simulate = known.simulate_agent
    return simulate(Path(stamp.location), turn, Random(f"{known.name} {turn}")) if simulate else ""


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the window, which then closes the pipe
    with suppress(OSError), open(sys.stdout.fileno(), "wb", buffering=0, closefd=False) as answers:
        for line in sys.stdin:
            try:
                answer = {"did": act(*json.loads(line))}
            except EbbscopeError as error:
                answer = {"error": str(error)}
            answers.write(json.dumps(answer).encode() + b"\n")


class AgentProcess:
    """Starts the simulated agent and talks to it. Each call waits for its answer."""

    def __init__(self) -> None:
        try:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],  # -P: import nothing from the working folder
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                creationflags=WITHOUT_CONSOLE,
            )
        except OSError as error:
            raise cannot("start the simulated agent", error) from error

    def act(self, address: str, turn: int) -> str:
        assert self.process.stdin and self.process.stdout
        try:
            self.process.stdin.write(json.dumps([address, turn]).encode() + b"\n")
            self.process.stdin.flush()
            answer: dict[str, str] = json.loads(self.process.stdout.readline())
        except (OSError, ValueError) as error:
            raise EbbscopeError("Its process ended unexpectedly.") from error
        if "error" in answer:
            raise EbbscopeError(answer["error"])
        return answer["did"]

    def close(self) -> None:
        try:
            self.process.communicate(timeout=_TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.communicate()


if __name__ == "__main__":
    serve()
