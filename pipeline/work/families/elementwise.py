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
                Abs Acos Acosh Add AddN Adds Asin Asinh Atan Atan2 Atanh BiasAdd BitwiseAnd BitwiseNot
                BitwiseOr BitwiseXor Bucketize Cast Ceil Complex ComplexAbs Cos Cosh Digamma Div DivNoNan
                Divs Equal Erf Erfc Erfinv Exp Expm1 Floor FloorDiv FloorMod Greater GreaterEqual Inv
                Invert IsClose IsFinite IsInf IsNan IsNegInf IsPosInf LeftShift Less LessEqual Lgamma Log
                Log1p LogicalAnd LogicalNot LogicalOr LogicalXor MaskedFill MaskedScale Maximum Minimum
                Mod Mul MulNoNan Muls NanToNum Neg NotEqual Pow Power Pows RealDiv Reciprocal Relu ReluGrad
                RightShift Rint Round Rsqrt Select Sign Sin Sinh Sqrt Square Sub Subs Tan Tanh Threshold Heaviside Shrink
                ThresholdGrad Trunc TruncateDiv TruncateMod Where
                Binary BinaryNg EltwiseBinaryBroadcast Bcast Ternary Typecast Unary UnaryNg
            """,
            2: """
                Addcdiv Addcmul AscendAntiQuant AscendDequant AscendQuant AscendRequant Axpy ClipByValue
                Dequantize DequantBias DropOut DropOutDoMask Dropout Elu EluGrad Celu FakeQuantAffineCachemask
                FusedMulAdd GroupQuant HardShrink HardShrinkGrad HardSigmoid HardSigmoidGrad HardtanhGrad
                LeakyRelu LeakyReluGrad Lerp LogAddExp MulAdd PRelu PReluGrad Quantize Relu6 Relu6Grad
                RsqrtGrad Selu SeluGrad Softshrink Softsign SoftsignGrad SquaredRelu Modulate ModulateGrad PReluGradUpdate
 MseLossGrad L1LossGrad SmoothL1LossGrad KlDivLossGrad BinaryCrossEntropyGrad SigmoidCrossEntropyWithLogitsGrad SoftShrink SoftShrinkGrad SqrtGrad SquaredDifference Xlogy
                muls_add_kernel
            """,
            3: """
                ClippedSwiglu DequantSwigluQuant DynamicBlockQuant DynamicMxQuant DynamicQuant FatreluMul
                GeGlu GeluMul GLU SwigluMxQuant AntiMxQuant GroupedDynamicBlockQuant GroupedDynamicMxQuant LogitGrad SoftplusV2Grad HardSwish HardSwishGrad InterleaveRope LogSigmoid LogSigmoidGrad Logit
                RotaryMul RotaryMulGrad RotaryPositionEmbedding RotaryPositionEmbeddingGrad Sigmoid
                SigmoidGrad Softplus SoftplusGrad SwiGlu SwiGluQuant TanhGrad AtbRopeKernel RopeKernel
                RotaryEmbedding RotaryEmbeddingLlama RotaryEmbeddingLlamaFusedQK
            """,
            4: "FastGelu Gelu GeluQuant Mish Silu Swish",
            6: "FastGeluGrad GeGluGrad GeluGrad GLUGrad ClippedSwigluGrad MishGrad SiluGrad SwiGluGrad SwishGrad",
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
