"""Norms, softmax and the losses that are built on it."""

from rooflake.work.model import Model
from rooflake.work.vector import streaming

MODELS = (
    Model(
        "normalization",
        streaming,
        {
            2: """
                BNInfer BNInferGrad BNInference BNTrainingUpdate BN3DTrainingUpdate INInfer
                BatchNormElemt LayerNormPreAllGather RMSNormPreAllGather
            """,
            3: """
                BNTrainingReduce BN3DTrainingReduce INTrainingReduce BNTrainingUpdateGrad
                BN3DTrainingUpdateGrad INTrainingUpdateGrad LayerNormBetaGammaBackprop L2Normalize
                Renorm SyncBatchNormBackwardReduce LayerNormPostAllGather RMSNormPostAllGather
            """,
            4: """
                RmsNorm GemmaRmsNorm RmsNormQuant RmsNormDynamicQuant RmsNormDynamicMxQuant RMSNorm
                BNTrainingReduceGrad BN3DTrainingReduceGrad SyncBatchNormBackwardElemt L2NormalizeGrad
                LRN LRNGrad
            """,
            5: """
                AddRmsNorm AddRmsNormBias AddRmsNormCast AddRmsNormQuant AddRmsNormDynamicQuant
                AddRmsNormDynamicMxQuant MultiAddRmsNormDynamicQuant
                LayerNorm LayerNormQuant AdaLayerNorm AdaLayerNormQuant BatchNorm QuantizedBatchNorm
                GroupNorm InstanceNorm MVN MorehLayerNorm
            """,
            6: """
                AddLayerNorm AddLayerNormQuant QuantizeAddLayerNorm DuaQuantizeAddLayerNorm DeepNorm
                GroupNormSilu GroupNormSiluQuant GroupNormSwish
            """,
            8: """
                RmsNormGrad RmsNormGradQuant LayerNormGrad LayerNormXBackprop AddLayerNormGrad
                AdaLayerNormGrad BatchNormGrad DeepNormGrad GroupNormGrad GroupNormSwishGrad
                InstanceNormGrad
            """,
        },
    ),
    Model(
        "normalization",
        streaming,
        {5: "InplaceAddRmsNorm"},
        in_place={0: 0, 2: 1},
    ),
    Model("normalization", streaming, {6: "InplaceAddLayerNorm"}, in_place={0: 0, 3: 1}),
    Model(
        "softmax",
        streaming,
        {
            4: """
                SoftmaxGrad SoftmaxGradExt ConfusionSoftmaxGrad LogSoftmaxGrad ScaledMaskedSoftmaxGrad
                CrossEntropyLossGrad
            """,
            5: """
                Softmax LogSoftmax ScaledMaskedSoftmax MaskedSoftmaxWithRelPosBias MorehSoftmax
                CrossEntropyLoss SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits
                FusedCrossEntropyLossWithMaxSum AttentionUpdate RingAttentionUpdate
            """,
        },
    ),
)
