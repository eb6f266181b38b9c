import pytest
from descriptions import worked

FLOPS = 2 * (4 * 10 * 10) * 32 * (16 * 3 * 3)
LAYOUTS = {
    "NCHW": ("4,16,12,12", "32,16,3,3", "4,32,10,10", "NCHW"),
    "NHWC": ("4,12,12,16", "3,3,16,32", "4,10,10,32", "HWCN"),
    "NC1HWC0": ("4,1,12,12,16", "9,2,16,16", "4,2,10,10,16", "FRACTAL_Z"),
    "NDC1HWC0": ("4,1,1,12,12,16", "9,2,16,16", "4,1,2,10,10,16", "FRACTAL_Z_3D"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("op", "inputs", "output"),
    [
        ("Conv2D", "xw", "y"),
        ("Conv3DV2", "xw", "y"),
        ("Conv2DBackpropInput", "swy", "x"),
        ("Conv2DBackpropInputD", "wy", "x"),
        ("Conv2DBackpropFilter", "xsy", "w"),
        ("Conv2DBackpropFilterD", "xy", "w"),
        ("Conv2DTranspose", "syw", "x"),
    ],
)
def test_a_convolution_and_its_gradients_cost_the_same(op, inputs, output, layout):
    x, w, y, kernel_layout = LAYOUTS[layout]
    shapes = {"x": x, "w": w, "y": y, "s": "4"}
    row = worked(
        op,
        ";".join(shapes[operand] for operand in inputs),
        shapes[output],
        input_dtypes=";".join("INT32" if operand == "s" else "FLOAT16" for operand in inputs),
        input_formats=";".join(kernel_layout if operand == "w" else layout for operand in inputs),
        output_formats=kernel_layout if output == "w" else layout,
    )
    assert (row.matrix_flops, row.m, row.n, row.k) == (FLOPS, 400, 32, 144)
    assert (row.op_class, row.compute_dtype, row.vector_flops) == ("convolution", "float16", 0)


def test_a_depthwise_convolution_sums_over_one_channel():
    assert worked("Conv2D", "4,32,12,12;32,1,3,3", "4,32,10,10").k == 9


def test_flattened_weights_lose_their_padding_where_the_window_is_stated():
    shapes = ("Conv2d", "1,1,6400,8;1,1,448,64", "1,1,1024,64")
    assert worked(*shapes).k == 448
    window = {"kernel_h": 7, "kernel_w": 7, "in_channels": 8}
    assert worked(*shapes, attributes=window).k == 392
    assert worked(*shapes, attributes=window | {"groups": 4}).k == 98
