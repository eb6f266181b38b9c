"""Norms, softmax and the losses that are built on it."""

from rooflake.work.model import Model
from rooflake.work.vector import streaming

MODELS = (
    Model(
        "normalization",
        streaming,
        {
            2: """
                BatchNormElemt BN3DTrainingUpdate BNInfer BNInference BNInferGrad BNTrainingUpdate
                INInfer LayerNormPreAllGather RMSNormPreAllGather
            """,
            3: """
                BN3DTrainingReduce BN3DTrainingUpdateGrad BNTrainingReduce BNTrainingUpdateGrad
                INTrainingReduce INTrainingUpdateGrad L2Normalize LayerNormBetaGammaBackprop
                LayerNormPostAllGather Renorm RMSNormPostAllGather SyncBatchNormBackwardReduce
            """,
            4: """
                BN3DTrainingReduceGrad BNTrainingReduceGrad GemmaRmsNorm L2NormalizeGrad LRN LRNGrad
                RmsNorm RMSNorm RmsNormDynamicMxQuant RmsNormDynamicQuant RmsNormQuant
                SyncBatchNormBackwardElemt
            """,
            5: """
                AdaLayerNorm AdaLayerNormQuant AddRmsNorm AddRmsNormBias AddRmsNormCast
                AddRmsNormDynamicMxQuant AddRmsNormDynamicQuant AddRmsNormQuant BatchNorm GroupNorm
                InstanceNorm LayerNorm LayerNormQuant MorehLayerNorm MultiAddRmsNormDynamicQuant MVN
                QuantizedBatchNorm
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
                ConfusionSoftmaxGrad CrossEntropyLossGrad LogSoftmaxGrad ScaledMaskedSoftmaxGrad
                SoftmaxGrad SoftmaxGradExt
            """,
            5: """
                AttentionUpdate CrossEntropyLoss FusedCrossEntropyLossWithMaxSum LogSoftmax
                MaskedSoftmaxWithRelPosBias MorehSoftmax RingAttentionUpdate ScaledMaskedSoftmax
                Softmax SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits
            """,
        },
    ),
)
