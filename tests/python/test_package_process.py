"""The package among signals, forks, threads and the interpreter's exit.

No test depends on a clock. To hold a call inside C, a logging handler blocks the library's message
about a kernel, or the device is made to wait for an OpenCL event that the test sets.
"""

import signal
import textwrap

import pytest
from package_support import python

PRELUDE = """
import ctypes, logging, os, signal, sys, threading, time
from cleat import _library, _turns

X = np.float32([-1, 2, -3, 4])
context = cleat.get_context()

def absolute():
    graph = cleat.Graph()
    graph.output(graph.unary("abs", graph.input([4])))
    return graph

def stall_device():
    '''Holds up the context's queue until the function that this returns is called.'''
    opencl, library = ctypes.CDLL("libOpenCL.so.1"), _library._open()
    def pointer(function, *arguments):
        function.restype = ctypes.c_void_p
        return ctypes.c_void_p(function(*arguments))
    owner = pointer(library.cleat_context_opencl_context, context._handle)
    queue = pointer(library.cleat_context_opencl_queue, context._handle)
    event = pointer(opencl.clCreateUserEvent, owner, None)
    assert opencl.clEnqueueBarrierWithWaitList(queue, 1, ctypes.byref(event), None) == 0
    return lambda: opencl.clSetUserEventStatus(event, 0)

def press_ctrl_c_once_busy():
    def is_waiting():
        frame = sys._current_frames()[threading.main_thread().ident]
        return frame.f_code is _turns._Job.wait.__code__ and context._turns._lock.locked()

    def press():
        for _ in range(3):
            time.sleep(0.01)
            while not is_waiting():
                time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGINT)
    threading.Thread(target=press).start()

def is_interrupted(call):
    press_ctrl_c_once_busy()
    try:
        call()
    except KeyboardInterrupt:
        return True

signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts without it.
"""


def run_script(script, **options):
    return python(PRELUDE + textwrap.dedent(script), **options)


def test_ctrl_c_ends_the_wait_for_a_run_and_the_plan_still_works():
    run_script("""
        plan, release = absolute().compile(), stall_device()
        assert is_interrupted(lambda: plan(X))
        assert is_interrupted(lambda: plan(X)), "nor must the next call be stuck behind that one"
        release()
        assert plan(2 * X)[0].tolist() == [2, 4, 6, 8]
    """)


def test_ctrl_c_ends_the_wait_for_a_compiler():
    run_script("""
        class Blocker(logging.Handler):
            def emit(self, record):
                released.wait()

        released, logger, graph = threading.Event(), logging.getLogger("cleat"), absolute()
        logger.addHandler(Blocker())
        logger.setLevel(logging.DEBUG)
        assert is_interrupted(graph.compile)
        released.set()
        assert graph.compile()(X)[0].tolist() == [1, 2, 3, 4]
    """)


def test_ctrl_c_ends_the_wait_for_a_step_whose_result_is_kept():
    run_script("""
        graph, trainer = cleat.Graph(), cleat.Trainer()
        product = graph.input([4]) * graph.weight(np.ones(4), "w")
        step = trainer.compile(graph, graph.reduce("sum", product))
        release = stall_device()
        step.start(X)
        assert is_interrupted(trainer.finish)
        release()
        assert trainer.in_flight == 1
        assert trainer.finish().loss == 2
        assert abs(step(X).loss - 1.7) < 1e-5
    """)


def test_an_unhandled_ctrl_c_does_not_wait_for_the_device():
    script = """
        plan = absolute().compile()
        stall_device()
        press_ctrl_c_once_busy()
        plan(X)
    """
    assert run_script(script, status=-signal.SIGINT).stderr.endswith("KeyboardInterrupt\n")


def test_a_plain_exit_waits_for_work_that_was_left_running():
    script = """
        plan, release = absolute().compile(), stall_device()
        assert is_interrupted(lambda: plan(X))
        timer = threading.Timer(0.3, lambda: (print("released", flush=True), release()))
        timer.daemon = True
        timer.start()
    """
    assert run_script(script).stdout == "released\n"


def test_exit_stops_daemon_threads_quietly():
    script = """
        def work():
            while True:
                absolute().compile()(X)
                working.set()

        working = threading.Event()
        for _ in range(3):
            threading.Thread(target=work, daemon=True).start()
        working.wait()
    """
    assert "Traceback" not in run_script(script).stderr


def test_a_forked_child_is_told_to_spawn_and_harms_nothing():
    script = """
        plan, spare = absolute().compile(), absolute().compile()
        plan(X)
        if (child := os.fork()) == 0:
            del spare
            plan(X)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 1
        assert spare(X)[0].tolist() == [1, 2, 3, 4]
    """
    assert 'get_context("spawn")' in run_script(script).stderr


def test_a_child_forked_before_opencl_is_used_can_use_it():
    python("""
        import os
        cleat.Graph()
        child = os.fork()
        assert cleat.ops.unary("abs", np.float32([-1, 2, -3, 4])).tolist() == [1, 2, 3, 4]
        assert child == 0 or os.waitpid(child, 0)[1] == 0
    """)


def test_the_programs_signal_handlers_outlast_the_drivers_start():
    python("""
        import signal
        heard = []
        signal.signal(signal.SIGUSR1, lambda *_: heard.append(True))
        cleat.devices()
        signal.raise_signal(signal.SIGUSR1)
        assert heard
    """)


@pytest.mark.parametrize("first", ["cleat.devices()", "pass"])
def test_tensorflows_llvm_does_not_crash_the_driver(first, tmp_path):
    script = f"""
        {first}
        import tensorflow
        assert cleat.ops.unary("abs", [-1.0]) == 1
    """
    python(script, env={"POCL_CACHE_DIR": str(tmp_path), "CLEAT_CACHE_DIR": str(tmp_path)})
