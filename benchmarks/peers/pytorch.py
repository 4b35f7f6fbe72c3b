"""The PyTorch peers, each after the MAML example in its own documentation."""

import copy
from abc import ABC, abstractmethod

import higher
import torch
import torchopt
from torch import Tensor
from torch.func import functional_call, grad, vmap

from benchmarks.peers.case import LEARNING_RATE, Case, Tasks


class TorchPeer(ABC):
    def __init__(self, case: Case) -> None:
        self.case, self.module = case, copy.deepcopy(case.module)
        self.parameters = list(self.module.parameters())
        self.adam = torch.optim.Adam(self.parameters, lr=LEARNING_RATE, fused=True)

    @abstractmethod
    def backward(self, tasks: Tasks) -> None: ...

    def gradient(self, batch: int) -> list[Tensor]:
        self.adam.zero_grad()
        self.backward(self.case.batches[batch % len(self.case.batches)])
        return [p.grad for p in self.parameters if p.grad is not None]

    def run(self, steps: int) -> None:
        for batch in range(steps):
            self.gradient(batch)
            self.adam.step()
        self.parameters[0].detach().cpu()


class Higher(TorchPeer):
    def backward(self, tasks: Tasks) -> None:
        case = self.case
        inner = torch.optim.SGD(self.parameters, lr=case.step_size)
        for support_x, support_y, query_x, query_y in zip(*tasks, strict=True):
            with higher.innerloop_ctx(self.module, inner, copy_initial_weights=False) as (net, sgd):
                for _ in range(case.steps):
                    sgd.step(case.loss(net(support_x), support_y))
                (case.loss(net(query_x), query_y) / len(tasks[0])).backward()


class TorchOpt(TorchPeer):
    def backward(self, tasks: Tasks) -> None:
        case, net = self.case, self.module
        sgd = torchopt.MetaSGD(net, lr=case.step_size)
        weights, history = torchopt.extract_state_dict(net), torchopt.extract_state_dict(sgd)
        for support_x, support_y, query_x, query_y in zip(*tasks, strict=True):
            for _ in range(case.steps):
                sgd.step(case.loss(net(support_x), support_y))
            (case.loss(net(query_x), query_y) / len(tasks[0])).backward()
            torchopt.recover_state_dict(net, weights)
            torchopt.recover_state_dict(sgd, history)


class Vmap(TorchPeer):
    def backward(self, tasks: Tasks) -> None:
        case = self.case

        def loss(weights: dict[str, Tensor], x: Tensor, y: Tensor) -> Tensor:
            return case.loss(functional_call(self.module, weights, (x,)), y)

        def query_loss(*task: Tensor) -> Tensor:
            weights: dict[str, Tensor] = dict(self.module.named_parameters())
            for _ in range(case.steps):
                grads = grad(loss)(weights, *task[:2])
                weights = {name: w - case.step_size * grads[name] for name, w in weights.items()}
            return loss(weights, *task[2:])

        vmap(query_loss)(*tasks).mean().backward()
