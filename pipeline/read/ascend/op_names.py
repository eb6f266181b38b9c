"""Long lists of CANN's op types, for `op_table.py`. A number is the FLOPs for each element."""

ELEMENTWISE = {
    1: """
        Abs Acos Acosh Add AddN Adds Asin Asinh Atan Atan2 Atanh BiasAdd BitwiseAnd BitwiseNot
        BitwiseOr BitwiseXor Bucketize Cast Ceil Complex ComplexAbs Cos Cosh Digamma Div DivNoNan
        Divs Equal Erf Erfc Erfinv Exp Expm1 Floor FloorDiv FloorMod Greater GreaterEqual Heaviside
        Inv Invert IsClose IsFinite IsInf IsNan IsNegInf IsPosInf LeftShift Less LessEqual Lgamma
        Log Log1p LogicalAnd LogicalNot LogicalOr LogicalXor MaskedFill MaskedScale Maximum Minimum
        Mod Mul MulNoNan Muls NanToNum Neg NotEqual Pow Power Pows RealDiv Reciprocal Relu ReluGrad
        RightShift Rint Round Rsqrt Select Shrink Sign Sin Sinh Sqrt Square Sub Subs Tan Tanh
        Threshold ThresholdGrad Trunc TruncateDiv TruncateMod Where
    """,
    2: """
        Addcdiv Addcmul AscendAntiQuant AscendDequant AscendQuant AscendRequant Axpy
        BinaryCrossEntropyGrad Celu ClipByValue DequantBias Dequantize DropOut Dropout DropOutDoMask
        Elu EluGrad FakeQuantAffineCachemask FusedMulAdd GroupQuant HardShrink HardShrinkGrad
        HardSigmoid HardSigmoidGrad HardtanhGrad KlDivLossGrad L1LossGrad LeakyRelu LeakyReluGrad
        Lerp LogAddExp Modulate ModulateGrad MseLossGrad MulAdd muls_add_kernel PRelu PReluGrad
        PReluGradUpdate Quantize Relu6 Relu6Grad RsqrtGrad Selu SeluGrad
        SigmoidCrossEntropyWithLogitsGrad SmoothL1LossGrad Softshrink SoftShrink SoftShrinkGrad
        Softsign SoftsignGrad SqrtGrad SquaredDifference SquaredRelu Xlogy
    """,
    3: """
        AntiMxQuant AtbRopeKernel ClippedSwiglu DequantSwigluQuant DynamicBlockQuant DynamicMxQuant
        DynamicQuant FatreluMul GeGlu GeluMul GLU GroupedDynamicBlockQuant GroupedDynamicMxQuant
        HardSwish HardSwishGrad InterleaveRope Logit LogitGrad LogSigmoid LogSigmoidGrad RopeKernel
        RotaryEmbedding RotaryMul RotaryMulGrad RotaryPositionEmbedding RotaryPositionEmbeddingGrad
        Sigmoid SigmoidGrad Softplus SoftplusGrad SoftplusV2Grad SwiGlu SwigluMxQuant SwiGluQuant
        TanhGrad
    """,
    4: "FastGelu Gelu GeluQuant Mish Silu Swish",
    6: """
        FastGeluGrad GeGluGrad GeluGrad GLUGrad ClippedSwigluGrad MishGrad SiluGrad SwiGluGrad
        SwishGrad
    """,
}
NORMS = {
    2: "BatchNormElemt BN3DTrainingUpdate BNInfer BNInference BNInferGrad BNTrainingUpdate INInfer",
    3: """
        BN3DTrainingReduce BN3DTrainingUpdateGrad BNTrainingReduce BNTrainingUpdateGrad
        INTrainingReduce INTrainingUpdateGrad L2Normalize LayerNormBetaGammaBackprop Renorm
        SyncBatchNormBackwardReduce
    """,
    4: """
        BN3DTrainingReduceGrad BNTrainingReduceGrad GemmaRmsNorm L2NormalizeGrad LRN LRNGrad RmsNorm
        RMSNorm RmsNormDynamicMxQuant RmsNormDynamicQuant RmsNormQuant SyncBatchNormBackwardElemt
    """,
    5: """
        AdaLayerNorm AdaLayerNormQuant AddRmsNorm AddRmsNormBias AddRmsNormCast
        AddRmsNormDynamicMxQuant AddRmsNormDynamicQuant AddRmsNormQuant BatchNorm GroupNorm
        InstanceNorm LayerNorm LayerNormQuant MultiAddRmsNormDynamicQuant MVN QuantizedBatchNorm
    """,
    6: """
        AddLayerNorm AddLayerNormQuant DeepNorm DuaQuantizeAddLayerNorm GroupNormSilu
        GroupNormSiluQuant GroupNormSwish QuantizeAddLayerNorm
    """,
    8: """
        AdaLayerNormGrad AddLayerNormGrad BatchNormGrad DeepNormGrad GroupNormGrad
        GroupNormSwishGrad InstanceNormGrad LayerNormGrad LayerNormXBackprop RmsNormGrad
        RmsNormGradQuant
    """,
}
SOFTMAX = {
    4: """
        ConfusionSoftmaxGrad CrossEntropyLossGrad LogSoftmaxGrad ScaledMaskedSoftmaxGrad SoftmaxGrad
        SoftmaxGradExt
    """,
    5: """
        AttentionUpdate CrossEntropyLoss FusedCrossEntropyLossWithMaxSum LogSoftmax
        MaskedSoftmaxWithRelPosBias RingAttentionUpdate ScaledMaskedSoftmax Softmax
        SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits
    """,
}
REDUCTIONS = {
    1: """
        ArgMax ArgMaxWithValue ArgMin ArgMinWithValue BiasAddGrad Bincount Cummax Cummin Cumprod
        Cumsum Histogram MoeComputeExpertTokens NonFiniteCheck NonZero PReluGradReduce Prod Reduce
        ReduceAll ReduceAny ReduceMax ReduceMean ReduceMin ReduceNansum ReduceProd ReduceSum
        RepeatInterleaveGrad SegmentSum Trace UnsortedSegmentMax UnsortedSegmentMin
        UnsortedSegmentProd UnsortedSegmentSum
    """,
    2: """
        Dot EuclideanNorm L2Loss LpLoss LpNorm LpNormReduce LpNormUpdate ReduceLogSum SquareSum
        SquareSumAll
    """,
    3: """
        BinaryCrossEntropy KLDiv MseLoss MSELoss ReduceLogSumExp ReduceMeanVariance ReduceStd
        ReduceStdV2Update ReduceStdWithMean ReduceVar SigmoidCrossEntropyWithLogits SmoothL1Loss
        SoftMarginLoss
    """,
}
SORTS = {
    1: """
        ApplyTopKTopPCustom ApplyTopKTopPWithSorted ArgSort KthValue Median MoeGatingTopK
        MoeGatingTopKSoftmax Sampling SearchSorted Sort TopK TopKTopPSample Unique UniqueConsecutive
        UniqueDim UniqueWithCountsAndSorting
    """,
}
OPTIMIZERS = {
    4: "LambUpdateWithLr LambApplyWeightAssign LarsV2Update FusedSgd",
    12: """
        AdamApplyOne AdamApplyOneWithDecay FusedAdamw LambApplyOptimizerAssign LambNextMV
        LambNextMVWithDecay
    """,
}
POOLING = {
    1: """
        AdaptiveAvgPool2d AdaptiveAvgPool3d AvgPool AvgPool1D AvgPool3D AvgPoolUpdate
        GlobalAveragePool GlobalLpPool GridSampler2DGrad GridSampler3DGrad MaxPool MaxPool3D
        MaxPool3DGrad MaxPoolGrad MaxPoolV3Grad Pooling ResizeBilinearV2Grad ResizeGrad
        ResizeNearestNeighborV2Grad UpsampleBicubic2dGrad UpsampleBilinear2dGrad
        UpsampleNearest2dGrad UpsampleNearest3dGrad UpsampleTrilinear3dBackward
    """,
}
AVERAGE_POOL_GRADIENTS = {
    1: "AdaptiveAvgPool2dGrad AdaptiveAvgPool3dGrad AvgPool3DGrad AvgPoolGrad AvgPoolV2Grad",
}
RESAMPLING = {
    0: "ResizeNearestNeighbor UpsampleNearest UpsampleNearest3d Upsample",
    1: """
        GridSample GridSampler2D GridSampler3D Resize ResizeBilinear ROIAlign RoiAlignRotated
        UpsampleBicubic2d UpsampleBilinear2d UpsampleLinear1d UpsampleTrilinear3d
    """,
}
WHOLE_TABLE_INDEXING = {
    0: """
        AdvanceStep IndexCheck IndexFill LinearIndex MaskedScatter OneHot ScatterElements ScatterNd
        ScatterNonAliasingAdd TensorScatterAdd TensorScatterUpdate
    """,
    1: """
        MoeFinalizeRouting MoeFinalizeRoutingV2Grad MoeInitRoutingV2Grad MoeTokenPermuteGrad
        MoeTokenPermuteWithEpGrad MoeTokenPermuteWithRoutingMapGrad MoeTokenUnpermute
        MoeTokenUnpermuteGrad MoeTokenUnpermuteWithEp MoeTokenUnpermuteWithEpGrad
        MoeTokenUnpermuteWithRoutingMap MoeTokenUnpermuteWithRoutingMapGrad
    """,
}
MOVES = """
    BatchToSpaceND BroadcastTo Clone Col2im Concat ConfusionTranspose DepthToSpace Diag Expand Fold
    Identity IdentityN Im2col MemcpyAsync MirrorPad Pack Pad PadV3Grad PadV4Grad Permute
    PixelShuffle Repeat RepeatInterleave Reshape Reverse ReverseSequence Roll SpaceToBatchND
    SpaceToDepth Split SplitV StridedSliceGrad TensorMove Tile TileWithAxis TransData TransDataRNN
    Transpose Tril Triu Unpack
"""
FILLS = """
    AtomicAddrClean DropOutGenMask DSAGenBitMask DSARandomNormal DSARandomTruncatedNormal
    DSARandomUniform DSAStatelessGenBitMask DynamicAtomicAddrClean Eye Fill Fills Full FullLike
    LinSpace MemSet NLLLossGrad OnesLike Rand RandomStandardNormal RandomUniform Range
    StatelessBernoulli StatelessDropOutGenMask StatelessRandomNormal StatelessRandomUniform
    StatelessRandperm Uniform ZerosLike
"""
GATHERS = """
    Embedding Gather GatherElements GatherNd Index IndexSelect MaskedSelect MoeInitRouting
    MoeInitRoutingCustom MoeInitRoutingQuant MoeReRouting MoeTokenPermute MoeTokenPermuteWithEp
    MoeTokenPermuteWithRoutingMap
"""
SCATTERS = """
    InplaceAdd InplaceIndexAdd InplaceIndexFill InplaceScatterAdd InplaceSub InplaceUpdate
    QuantUpdateScatter Scatter ScatterAdd ScatterDiv ScatterElementsV2 ScatterMax ScatterMin
    ScatterMul ScatterNdAdd ScatterNdMax ScatterNdMin ScatterNdSub ScatterNdUpdate ScatterSub
    ScatterUpdate
"""
MATMULS = """
    BatchMatMul BatchMatMulNd FullyConnection FusedMatMul Gemm GEMM MatMul Matmul MatMulBf16Kernel
    MatMulCommon PpMatMulBf16Kernel PpMatMulF16Kernel PpMatMulF16NzKernel
"""
QUANTISED_MATMULS = """
    DualLevelQuantBatchMatmul FusedQuantMatMul PpMatMulI8Bf16Kernel PpMatMulI8Kernel
    PpMatMulI8NzKernel QuantBatchMatmul QuantMatmul QuantMatmulDequant WeightQuantBatchMatmul
"""
TRANSPOSED_MATMULS = "TransposeBatchMatMul TransposeQuantBatchMatMul batch_matmul_transpose"
MATMULS_IN_UNKNOWN_GROUPS = """
    AlltoAllAllGatherBatchMatMul BatchMatMulReduceScatterAlltoAll MatmulAllReduce
    MatmulAllReduceAddRmsNorm MatmulAlltoAll
"""
GROUPED_MATMULS = """
    AlltoAllvGroupedMatMul GroupedMatmul GroupedMatMulAlltoAllv GroupedMatmulFinalizeRouting
    QuantGroupedMatmulDequant
"""
GATED_GROUPED_MATMULS = "GroupedMatmulSwigluQuant GroupedMatmulSwigluQuantWeightNzTensorList"
CACHE_UPDATES = "ReshapeAndCache ReshapeAndCacheNdKernel ReshapeAndCacheNzKernel reshape_and_cache"
TOKEN_COMBINES = "MoeDistributeCombine MoeDistributeCombineAddRmsNorm"
TRITON_ROPES = "_triton_rope _triton_rope_siso split_qkv_rmsnorm_rope_kernel"
MAX_POOLS = "MaxPoolWithArgmax MaxPool3DWithArgmax AdaptiveMaxPool2d AdaptiveMaxPool3d"
MAX_POOL_GRADIENTS = "MaxPoolGradWithArgmax MaxPool3DGradWithArgmax AdaptiveMaxPool3DGrad"
MOMENTUM_STEPS = "ApplyMomentum ApplyKerasMomentum FusedMulApplyMomentum FusedMulApplyKerasMomentum"
ADAGRAD_STEPS = "ApplyAdagrad ApplyProximalAdagrad ApplyPowerSign ApplyAddSign"
INPUT_GRADIENTS = "Conv2DBackpropInput Conv3DBackpropInput DepthwiseConv2DBackpropInput"
INPUT_GRADIENTS_D = "Conv2DBackpropInputD Conv3DBackpropInputD DepthwiseConv2DBackpropInputD"
FILTER_GRADIENTS = "Conv2DBackpropFilter Conv3DBackpropFilter DepthwiseConv2DBackpropFilter"
FILTER_GRADIENTS_D = "Conv2DBackpropFilterD Conv3DBackpropFilterD DepthwiseConv2DBackpropFilterD"
