"""Reductions, scans, losses, sorts and top-k."""

from rooflake.work.model import Caveat, Model, Ops, Work
from rooflake.work.vector import main_elements, streaming, vector_work


def sort(ops: Ops) -> Work:
    """The number of passes depends on the algorithm and the data."""
    caveat = Caveat("lower_bound", "one pass over the data is counted")
    return vector_work(ops, main_elements(ops), ops.tensor_bytes, caveat)


MODELS = (
    Model(
        "reduction",
        streaming,
        {
            1: """
                Accumulation ArgMax ArgMaxWithValue ArgMin ArgMinWithValue BiasAddGrad Bincount
                Cummax Cummin Cumprod Cumsum FastReduceNC Histogram MoeComputeExpertTokens MorehMean
                MorehSum NonFiniteCheck NonZero PReluGradReduce Prod Reduce ReduceAll ReduceAny
                ReduceMax ReduceMean ReduceMin ReduceNansum ReduceProd ReduceSum
                RepeatInterleaveGrad SegmentSum Trace UnsortedSegmentMax UnsortedSegmentMin
                UnsortedSegmentProd UnsortedSegmentSum
            """,
            2: """
                Dot EuclideanNorm IntImg L2Loss LpLoss LpNorm LpNormReduce LpNormUpdate ReduceLogSum
                SquareSum SquareSumAll
            """,
            3: """
                BinaryCrossEntropy KLDiv MseLoss MSELoss ReduceLogSumExp ReduceMeanVariance
                ReduceStd ReduceStdV2Update ReduceStdWithMean ReduceVar
                SigmoidCrossEntropyWithLogits SmoothL1Loss SoftMarginLoss
            """,
        },
    ),
    Model(
        "sort",
        sort,
        {
            1: """
                ApplyTopKTopPCustom ApplyTopKTopPWithSorted ArgSort KthValue Median MoeGatingTopK
                MoeGatingTopKSoftmax Sampling SearchSorted Sort TopK TopKTopPSample Unique
                UniqueConsecutive UniqueDim UniqueWithCountsAndSorting
            """
        },
    ),
)
