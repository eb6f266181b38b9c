"""Optimiser steps. They rewrite the parameter and its state in place, listed as outputs or not."""

from rooflake.work.model import Model
from rooflake.work.vector import streaming


def _updating(slots: tuple[int, ...], ops: dict[float, str]) -> Model:
    return Model("optimizer", streaming, ops, in_place=dict(enumerate(slots)))


MODELS = (
    _updating((0,), {2: "ApplyGradientDescent ApplyProximalGradientDescent"}),
    _updating((0, 3), {4: "SGD"}),
    _updating(
        (0, 1),
        {
            4: "ApplyMomentum ApplyKerasMomentum FusedMulApplyMomentum FusedMulApplyKerasMomentum",
            6: "ApplyAdagrad ApplyProximalAdagrad ApplyPowerSign ApplyAddSign",
        },
    ),
    _updating(
        (0, 1, 2),
        {
            10: "ApplyAdadelta ApplyAdaMax ApplyFtrl ApplyRMSProp",
            12: "ApplyAdam ApplyAdamW",
        },
    ),
    _updating((0, 1, 2, 3), {12: "ApplyCenteredRMSProp ApplyAdamWithAmsgrad"}),
    _updating((0, 2, 3), {12: "ApplyAdamWQuant"}),
    _updating((1, 2, 3, 4), {14: "ApplyFusedEmaAdam"}),
    _updating((1, 2, 3), {12: "AdamApplyOneAssign AdamApplyOneWithDecayAssign"}),
    Model(
        "optimizer",
        streaming,
        {
            4: "LambUpdateWithLr LambApplyWeightAssign LarsV2Update FusedSgd MorehSgd",
            12: """
                AdamApplyOne AdamApplyOneWithDecay FusedAdamw LambApplyOptimizerAssign LambNextMV
                LambNextMVWithDecay MorehAdam MorehAdamW
            """,
        },
    ),
)
