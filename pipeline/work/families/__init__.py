"""One module per op family, each with a table of the op types that it covers."""

from rooflake.work.families import collective, elementwise, matmul

FAMILIES = (collective.MODELS, elementwise.MODELS, matmul.MODELS)
