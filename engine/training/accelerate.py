"""Ways to run one function of fixed-shape tensors many times, faster than eagerly."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import torch
from torch import Tensor
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils._pytree import tree_flatten, tree_leaves

from engine.tasks.episode import each

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function, *example: Any) -> Function | None:
    """`function` as native code, or None on a machine with no working C++ compiler.

    Dynamo cannot follow a gradient of a gradient, so the operations are recorded as they run and
    the flat graph goes straight to Inductor. That also spares each call Dynamo's guards.
    """
    from torch._inductor import compile as compile_graph  # takes seconds to import

    inputs, arguments = tree_flatten(example)
    results = tree_flatten(function(*example))[1]
    graph = make_fx(lambda *flat: tree_leaves(function(*arguments.unflatten(flat))))(*inputs)
    try:
        native = compile_graph(graph, inputs, {"cpp_wrapper": True, "cpp.threads": 1})
    except Exception as error:  # Inductor has no one type for a missing or broken toolchain
        logging.getLogger(__name__).warning("Training without compiling: %.200s", error)
        return None
    return cast(Function, lambda *values: results.unflatten(native(*tree_leaves(values))))


def graphed(function: Function, *example: Any) -> Function:
    """`function` as a CUDA graph. Each call overwrites the tensors that the last one returned."""
    inputs = each(Tensor.clone, example)
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):  # lets libraries pick kernels and allocate before the capture
            function(*inputs)
    torch.cuda.current_stream().wait_stream(side)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        outputs = function(*inputs)
    slots = tree_leaves(inputs)

    def replay(*values: Any) -> Any:
        for slot, value in zip(slots, tree_leaves(values), strict=True):
            slot.copy_(value)
        graph.replay()
        return outputs

    return cast(Function, replay)
