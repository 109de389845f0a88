"""Calls in another process, so that a crash or a hang in native code ends only that call."""

import multiprocessing
import os
import signal
import tempfile

TIME_LIMIT = 900  # Seconds. It is there for hangs, and allows for compiling on a busy machine.


class CrashError(Exception):
    pass


def serve(connection, parents_end, log):
    parents_end.close()
    for stream in (1, 2):
        os.dup2(log.fileno(), stream)
    while True:
        try:
            function, arguments = connection.recv()
        except EOFError:
            return
        try:
            connection.send((function(*arguments), None))
        except Exception as error:
            connection.send((None, error))


class Worker:
    """A forked process, which is replaced when it dies. `output` is what the last call printed."""

    def __init__(self):
        self.process, self.output = None, ""

    def start(self):
        context = multiprocessing.get_context("fork")
        self.connection, childs_end = context.Pipe()
        self.log = tempfile.TemporaryFile("a+", errors="replace")  # noqa: SIM115
        arguments = (childs_end, self.connection, self.log)
        self.process = context.Process(target=serve, args=arguments, daemon=True)
        self.process.start()
        childs_end.close()

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.join()
            self.connection.close()
            self.log.close()
            self.process = None

    def call(self, function, *arguments):
        if not self.process:
            self.start()
        self.log.truncate(0)
        self.connection.send((function, arguments))
        try:
            if not self.connection.poll(TIME_LIMIT):
                raise self.crash(f"no answer in {TIME_LIMIT} s")
            result, error = self.connection.recv()
        except EOFError:
            self.process.join()
            raise self.crash(describe_exit(self.process.exitcode)) from None
        self.read_output()
        if error:
            raise error
        return result

    def read_output(self):
        self.log.seek(0)
        self.output = self.log.read()

    def crash(self, cause):
        self.read_output()
        self.stop()
        return CrashError(f"{cause} {self.output[-500:]}".strip())


def describe_exit(status):
    return signal.Signals(-status).name if status < 0 else f"exit {status}"


def call_once(function, *arguments):
    """Returns the result and what was printed."""
    worker = Worker()
    try:
        return worker.call(function, *arguments), worker.output
    finally:
        worker.stop()
