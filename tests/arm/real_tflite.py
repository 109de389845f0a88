"""Runs the demo model in a real TFLite, with and without the delegate. scripts/test-arm starts it.

real_tflite.py DELEGATE MODEL
"""

import sys

import numpy as np
from tflite_runtime import __version__
from tflite_runtime.interpreter import Interpreter, OpResolverType, load_delegate


def run(model, delegates):
    interpreter = Interpreter(
        model,
        experimental_delegates=delegates,
        experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
    )
    interpreter.allocate_tensors()
    [port] = interpreter.get_input_details()
    picture = np.random.default_rng(0).uniform(-0.1, 0.1, port["shape"])
    interpreter.set_tensor(port["index"], picture.astype(np.float32))
    interpreter.invoke()
    nodes = [node["op_name"] for node in interpreter._get_ops_details()]
    return interpreter.get_tensor(interpreter.get_output_details()[0]["index"]), nodes


def main(delegate, model):
    expected, _ = run(model, [])
    actual, nodes = run(model, [load_delegate(delegate)])
    assert nodes.count("DELEGATE") == 1, f"the delegate did not take one partition: {nodes}"
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-3 * expected.max())
    print(f"TFLite {__version__}: the delegate gives the same result")


if __name__ == "__main__":
    main(*sys.argv[1:])
