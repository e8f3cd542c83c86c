"""Make a PyTorch model fast and repeatable on a processor."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import torch


class OneDnnLinear(torch.nn.Module):
    """The two operators that `torch.compile` would choose, without its compiler or its wait.

    They are private, so pyproject.toml pins PyTorch's minor version and `test_cpu.py` fails when they move.
    """

    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        self.weight = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach(), 384)  # usual rows
        self.bias = layer.bias

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        return torch.ops.mkldnn._linear_pointwise(rows, self.weight, self.bias, "none", [], "")


def use_onednn(model: torch.nn.Module) -> None:
    """Run the linear layers through oneDNN, still in float32. It doubles the speed on AMD."""
    if not torch.backends.mkldnn.is_available():
        return
    for parent in list(model.modules()):
        for name, layer in parent.named_children():
            if type(layer) is torch.nn.Linear:
                setattr(parent, name, OneDnnLinear(layer))


@contextmanager
def single_threaded_workers(count: int) -> Iterator[ThreadPoolExecutor]:
    """Yield workers that each compute on one thread, so that their number changes no result."""
    before = torch.get_num_threads()
    workers = ThreadPoolExecutor(count, initializer=torch.set_num_threads, initargs=(1,))
    try:
        yield workers
    finally:
        workers.shutdown(cancel_futures=True)
        torch.set_num_threads(before)
