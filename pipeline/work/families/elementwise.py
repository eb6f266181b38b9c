"""Arithmetic, activations, casts, quantisation and rotary embedding."""

from rooflake.tensors.columns import where
from rooflake.work.model import Caveat, Model, Ops, Work, vector_dtype
from rooflake.work.vector import streaming, vector_work


def foreach(ops: Ops) -> Work:
    """One op over lists of tensors. Without outputs it is not known where the first list ends."""
    written = where(ops.outputs.bytes > 0, ops.outputs.bytes, ops.inputs[0].bytes)
    elements = (written / ops.inputs[0].element_bytes).fill_null(0)
    return vector_work(ops, elements, ops.tensor_bytes)


def rotate_by_table(ops: Ops) -> Work:
    """Rotary embedding that lists the table for all positions and reads a few rows of it."""
    query, key = ops.inputs[1], ops.inputs[2]
    traffic = ops.inputs[0].bytes + query.bytes + key.bytes + ops.outputs.bytes
    return Work(
        traffic_bytes=traffic,
        vector_flops=ops.flops_per_element * (query.elements + key.elements),
        compute_dtype=query.dtype,
        vector_dtype=vector_dtype(query.dtype),
        caveats=[Caveat("lower_bound", "the rows read from the sine table are not counted")],
    )


def first_operand(ops: Ops) -> Work:
    """A hand-written kernel that lists whole buffers: only its first one is surely used."""
    x = ops.inputs[0]
    caveat = Caveat("lower_bound", "only the first operand is counted, read and written once")
    return vector_work(ops, x.elements, 2 * x.bytes, caveat)


FOREACH = Model("elementwise", foreach, "")
MODELS = (
    Model(
        "elementwise",
        streaming,
        {
            1: """
                Abs Acos Acosh Add AddN Adds Asin Asinh Atan Atan2 Atanh Bcast BiasAdd Binary
                BinaryNg BitwiseAnd BitwiseNot BitwiseOr BitwiseXor Bucketize Cast Ceil Complex
                ComplexAbs Cos Cosh Digamma Div DivNoNan Divs EltwiseBinaryBroadcast Equal Erf Erfc
                Erfinv Exp Expm1 Floor FloorDiv FloorMod Greater GreaterEqual Heaviside Inv Invert
                IsClose IsFinite IsInf IsNan IsNegInf IsPosInf LeftShift Less LessEqual Lgamma Log
                Log1p LogicalAnd LogicalNot LogicalOr LogicalXor MaskedFill MaskedScale Maximum
                Minimum Mod Mul MulNoNan Muls NanToNum Neg NotEqual Pow Power Pows RealDiv
                Reciprocal Relu ReluGrad RightShift Rint Round Rsqrt Select Shrink Sign Sin Sinh
                Sqrt Square Sub Subs Tan Tanh Ternary Threshold ThresholdGrad Trunc TruncateDiv
                TruncateMod Typecast Unary UnaryNg Where
            """,
            2: """
                Addcdiv Addcmul AscendAntiQuant AscendDequant AscendQuant AscendRequant Axpy
                BinaryCrossEntropyGrad Celu ClipByValue DequantBias Dequantize DropOut Dropout
                DropOutDoMask Elu EluGrad FakeQuantAffineCachemask FusedMulAdd GroupQuant HardShrink
                HardShrinkGrad HardSigmoid HardSigmoidGrad HardtanhGrad KlDivLossGrad L1LossGrad
                LeakyRelu LeakyReluGrad Lerp LogAddExp Modulate ModulateGrad MseLossGrad MulAdd
                muls_add_kernel PRelu PReluGrad PReluGradUpdate Quantize Relu6 Relu6Grad RsqrtGrad
                Selu SeluGrad SigmoidCrossEntropyWithLogitsGrad SmoothL1LossGrad Softshrink
                SoftShrink SoftShrinkGrad Softsign SoftsignGrad SqrtGrad SquaredDifference
                SquaredRelu Xlogy
            """,
            3: """
                AntiMxQuant AtbRopeKernel ClippedSwiglu DequantSwigluQuant DynamicBlockQuant
                DynamicMxQuant DynamicQuant FatreluMul GeGlu GeluMul GLU GroupedDynamicBlockQuant
                GroupedDynamicMxQuant HardSwish HardSwishGrad InterleaveRope Logit LogitGrad
                LogSigmoid LogSigmoidGrad RopeKernel RotaryEmbedding RotaryEmbeddingLlama
                RotaryEmbeddingLlamaFusedQK RotaryMul RotaryMulGrad RotaryPositionEmbedding
                RotaryPositionEmbeddingGrad Sigmoid SigmoidGrad Softplus SoftplusGrad SoftplusV2Grad
                SwiGlu SwigluMxQuant SwiGluQuant TanhGrad
            """,
            4: "FastGelu Gelu GeluQuant Mish Silu Swish",
            6: """
                FastGeluGrad GeGluGrad GeluGrad GLUGrad ClippedSwigluGrad MishGrad SiluGrad
                SwiGluGrad SwishGrad
            """,
        },
    ),
    Model("elementwise", streaming, {1: "AssignAdd AssignSub"}, in_place={0: 0}),
    Model("elementwise", streaming, {3: "ApplyRotaryPosEmb"}, in_place={0: 0, 1: 1}),
    Model("elementwise", rotate_by_table, {3: "RopeWithSinCosCache"}),
    Model(
        "elementwise",
        first_operand,
        {3: "_triton_rope _triton_rope_siso split_qkv_rmsnorm_rope_kernel"},
    ),
)
