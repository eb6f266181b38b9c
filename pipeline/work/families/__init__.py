"""One module per op family, each with a table of the op types that it covers."""

from rooflake.work.families import (
    attention,
    collective,
    convolution,
    elementwise,
    experts,
    indexing,
    latent_prolog,
    matmul,
    movement,
    normalization,
    optimizer,
    pooling,
    reduction,
)

MODELS = (
    *attention.MODELS,
    *collective.MODELS,
    *convolution.MODELS,
    *elementwise.MODELS,
    *experts.MODELS,
    *indexing.MODELS,
    *latent_prolog.MODELS,
    *matmul.MODELS,
    *movement.MODELS,
    *normalization.MODELS,
    *optimizer.MODELS,
    *pooling.MODELS,
    *reduction.MODELS,
)
