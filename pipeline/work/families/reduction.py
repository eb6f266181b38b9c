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
                ReduceSum ReduceMean ReduceMax ReduceMin ReduceProd ReduceAll ReduceAny ReduceNansum
                ArgMax ArgMin ArgMaxWithValue ArgMinWithValue BiasAddGrad Bincount Histogram NonZero
                Cumsum Cumprod Cummax Cummin SegmentSum UnsortedSegmentSum UnsortedSegmentMax
                UnsortedSegmentMin UnsortedSegmentProd RepeatInterleaveGrad Trace NonFiniteCheck
                PReluGradReduce MoeComputeExpertTokens
                Reduce FastReduceNC Accumulation MorehSum MorehMean Prod
            """,
            2: """
                LpNorm LpNormReduce LpNormUpdate EuclideanNorm L2Loss LpLoss SquareSum SquareSumAll Dot
                ReduceLogSum IntImg
            """,
            3: """
                ReduceStd ReduceStdWithMean ReduceStdV2Update ReduceVar ReduceMeanVariance ReduceLogSumExp
                MseLoss MSELoss SmoothL1Loss KLDiv BinaryCrossEntropy SoftMarginLoss
                SigmoidCrossEntropyWithLogits
            """,
        },
    ),
    Model(
        "sort",
        sort,
        {
            1: """
                Sort ArgSort TopK KthValue Median Unique UniqueConsecutive UniqueDim
                UniqueWithCountsAndSorting SearchSorted ApplyTopKTopPCustom ApplyTopKTopPWithSorted
                TopKTopPSample MoeGatingTopK MoeGatingTopKSoftmax Sampling
            """
        },
    ),
)
