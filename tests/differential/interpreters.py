"""Running a model in LiteRT, on one of its sets of kernels or through a delegate."""

from ai_edge_litert.interpreter import Interpreter, OpResolverType, load_delegate
from model_file import Operator, present, upstream

# The first that can run a model gives the expected outputs.
KERNELS = {
    "reference": OpResolverType.BUILTIN_REF,
    "optimised": OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
    "xnnpack": OpResolverType.AUTO,
}


def invoke(interpreter, inputs):
    interpreter.allocate_tensors()
    for details, array in zip(interpreter.get_input_details(), inputs, strict=True):
        interpreter.set_tensor(details["index"], array)
    interpreter.invoke()
    return [interpreter.get_tensor(output["index"]) for output in interpreter.get_output_details()]


def run(content, inputs, kernels, library=None):
    """Returns the outputs, and the kinds of operator that no delegate took."""
    interpreter = Interpreter(
        model_content=content,
        experimental_delegates=[load_delegate(str(library))] if library else None,
        experimental_op_resolver_type=KERNELS[kernels],
        num_threads=1,
    )
    pairs = list(zip(interpreter.get_input_details(), inputs, strict=True))
    if any(tuple(details["shape"]) != array.shape for details, array in pairs):
        # A run at the file's own shapes comes first, so that the resize has a plan to replace.
        invoke(interpreter, [x[(..., *map(slice, details["shape"]))] for details, x in pairs])
        for details, array in pairs:
            interpreter.resize_tensor_input(details["index"], array.shape, strict=True)
    return invoke(interpreter, inputs), left_to_the_cpu(interpreter)


def left_to_the_cpu(interpreter):
    # A delegate's nodes are appended, and the nodes that they replace stay in the list.
    native = interpreter._interpreter
    nodes = [
        Operator(
            native.NodeName(at), present(native.NodeInputs(at)), present(native.NodeOutputs(at))
        )
        for at in range(native.NumNodes())
    ]
    outputs = [details["index"] for details in interpreter.get_output_details()]
    return sorted({node.kind for node in upstream(nodes, outputs)} - {"DELEGATE"})
