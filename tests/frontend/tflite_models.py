"""Small TFLite classifiers written operator by operator, and LiteRT as their oracle."""

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

RELU, RELU6 = schema.ActivationFunctionType.RELU, schema.ActivationFunctionType.RELU6
SAME, VALID = schema.Padding.SAME, schema.Padding.VALID


def table(kind, **fields):
    result = getattr(schema, f"{kind}T")()
    assert fields.keys() <= vars(result).keys()
    vars(result).update(fields)
    return result


class Builder:
    """Tensors are their indices. `storage` is float32, float16 or int8, which is by channel, with int8 maps."""

    def __init__(self, size, storage="float32"):
        self.storage, self.random = storage, np.random.default_rng(0)
        self.tensors, self.operators, self.codes, self.buffers = [], [], [], [table("Buffer")]
        self.input = self.map((1, *size, 3), (-1, 1))

    def tensor(self, shape, dtype, data=None, **quantization):
        if data is not None:
            self.buffers.append(table("Buffer", data=np.frombuffer(np.asarray(data, dtype).tobytes(), np.uint8)))
        self.tensors.append(
            table(
                "Tensor",
                shape=list(shape),
                type=getattr(schema.TensorType, dtype.upper()),
                buffer=0 if data is None else len(self.buffers) - 1,
                quantization=table("QuantizationParameters", **quantization) if quantization else None,
            )
        )
        return len(self.tensors) - 1

    def map(self, shape, limits):
        if self.storage != "int8":
            return self.tensor(shape, "float32")
        scale = (limits[1] - limits[0]) / 255
        return self.tensor(shape, "int8", scale=[scale], zeroPoint=[round(-128 - limits[0] / scale)])

    def constant(self, value, dtype="int32"):
        return self.tensor(np.shape(value), dtype, value)

    def __call__(self, kind, inputs, output, options=None, **fields):
        code = getattr(schema.BuiltinOperator, kind)
        self.codes.append(table("OperatorCode", builtinCode=code, deprecatedBuiltinCode=min(code, 127)))
        operator = table("Operator", opcodeIndex=len(self.codes) - 1, inputs=inputs, outputs=[output])
        if options:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, options)
            operator.builtinOptions = table(options, **fields)
        self.operators.append(operator)
        return output

    def shape(self, tensor):
        return self.tensors[tensor].shape

    def filters(self, source, shape, axis=0):
        """Weights and bias, whose output channel is `axis`."""
        count = shape[axis]
        others = tuple(each for each in range(len(shape)) if each != axis)
        weight, bias = self.random.normal(0, 2 * (count / np.prod(shape)) ** 0.5, shape), self.random.normal(size=count)
        if self.storage == "float32":
            return [self.constant(each, "float32") for each in (weight, bias)]
        if self.storage == "float16":
            halves = [self.constant(each, "float16") for each in (weight, bias)]
            return [self("DEQUANTIZE", [each], self.tensor(self.shape(each), "float32")) for each in halves]
        scale = abs(weight).max(axis=others, keepdims=True) / 127
        bias_scale, zeros = scale.ravel() * self.tensors[source].quantization.scale[0], [0] * count
        return [
            self.tensor(
                shape,
                "int8",
                (weight / scale).round(),
                scale=scale.ravel().tolist(),
                zeroPoint=zeros,
                quantizedDimension=axis,
            ),
            self.tensor([count], "int32", (bias / bias_scale).round(), scale=bias_scale.tolist(), zeroPoint=zeros),
        ]

    def conv(self, source, outputs, kernel, stride=1, padding=SAME, depthwise=False, activation=RELU6, limits=(0, 6)):
        _, *size, inputs = self.shape(source)
        size = [((side if padding == SAME else side - kernel + 1) - 1) // stride + 1 for side in size]
        output = self.map((1, *size, outputs), limits)
        fields = {"padding": padding, "strideH": stride, "strideW": stride, "fusedActivationFunction": activation}
        if depthwise:
            filters = self.filters(source, (1, kernel, kernel, outputs), 3)
            fields["depthMultiplier"] = outputs // inputs
            return self("DEPTHWISE_CONV_2D", [source, *filters], output, "DepthwiseConv2DOptions", **fields)
        filters = self.filters(source, (outputs, kernel, kernel, inputs))
        return self("CONV_2D", [source, *filters], output, "Conv2DOptions", **fields)

    def save(self, path, *outputs):
        graph = table("SubGraph", tensors=self.tensors, operators=self.operators, inputs=[self.input], outputs=outputs)
        model = table("Model", version=3, operatorCodes=self.codes, subgraphs=[graph], buffers=self.buffers)
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), b"TFL3")
        path.write_bytes(builder.Output())
        return path


def litert(path):
    """A function from one input, [height, width, channels] in the file's own type, to the real-valued output."""
    interpreter = Interpreter(str(path), experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES)
    interpreter.allocate_tensors()
    (source,), (output,) = interpreter.get_input_details(), interpreter.get_output_details()

    def run(values):
        interpreter.set_tensor(source["index"], values[None].astype(source["dtype"]))
        interpreter.invoke()
        scale, zero_point = output["quantization"]
        return (interpreter.get_tensor(output["index"]).ravel().astype(float) - zero_point) * (scale or 1)

    return run
