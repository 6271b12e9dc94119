"""A small classic YOLOv5 in live PyTorch modules, to save as checkpoints and to compare the imported graph with."""

import torch
from torch import nn


class Conv(nn.Module):
    def __init__(self, inputs, outputs, kernel=1, stride=1, activation=None):
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False)
        self.bn = nn.BatchNorm2d(outputs, eps=1e-3)
        self.act = activation or nn.SiLU()
        nn.init.kaiming_normal_(self.conv.weight)
        for values in (self.bn.weight, self.bn.running_var):
            nn.init.uniform_(values, 0.7, 1.3)
        for values in (self.bn.bias, self.bn.running_mean):
            nn.init.uniform_(values, -0.3, 0.3)

    def fuse(self):
        self.conv = nn.utils.fuse_conv_bn_eval(self.conv, self.bn)
        del self.bn

    def forward(self, x):
        return self.act(self.bn(self.conv(x)) if hasattr(self, "bn") else self.conv(x))


class Focus(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        self.conv = Conv(4 * inputs, outputs, 3)

    def forward(self, x):
        return self.conv(torch.cat([x[..., row::2, column::2] for column in (0, 1) for row in (0, 1)], 1))


class Bottleneck(nn.Module):
    def __init__(self, width, add):
        super().__init__()
        self.cv1, self.cv2, self.add = Conv(width, width), Conv(width, width, 3), add

    def forward(self, x):
        return self.cv2(self.cv1(x)) + (x if self.add else 0)


class C3(nn.Module):
    def __init__(self, inputs, outputs, depth, add):
        super().__init__()
        self.cv1, self.cv2, self.cv3 = Conv(inputs, outputs // 2), Conv(inputs, outputs // 2), Conv(outputs, outputs)
        self.m = nn.Sequential(*(Bottleneck(outputs // 2, add) for _ in range(depth)))

    def forward(self, x):
        return self.cv3(torch.cat([self.m(self.cv1(x)), self.cv2(x)], 1))


class SPP(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.cv1, self.cv2 = Conv(width, width // 2), Conv(2 * width, width)
        self.m = nn.ModuleList(nn.MaxPool2d(kernel, 1, kernel // 2) for kernel in (3, 5, 7))

    def forward(self, x):
        x = self.cv1(x)
        return self.cv2(torch.cat([x, *(pool(x) for pool in self.m)], 1))


class SPPF(SPP):
    def __init__(self, width):
        super().__init__(width)
        self.m = nn.MaxPool2d(5, 1, 2)

    def forward(self, x):
        x = self.cv1(x)
        return self.cv2(torch.cat([x, self.m(x), self.m(self.m(x)), self.m(self.m(self.m(x)))], 1))


class Concat(nn.Module):
    def __init__(self):
        super().__init__()
        self.d = 1

    def forward(self, parts):
        return torch.cat(parts, self.d)


class Detect(nn.Module):
    def __init__(self, classes, widths):
        super().__init__()
        self.nc = classes
        self.stride = torch.tensor([4.0, 8.0])
        self.register_buffer("anchors", torch.tensor([[[1.0, 2.0], [3.0, 1.5]], [[2.0, 2.5], [4.0, 3.0]]]))
        self.m = nn.ModuleList(nn.Conv2d(width, 2 * (5 + classes), 1) for width in widths)

    def forward(self, levels):
        return [conv(x) for conv, x in zip(self.m, levels, strict=True)]


class Model(nn.Module):
    def __init__(self, names=("crack", "void"), channels=3, focus=False, activation=None, seed=0):
        super().__init__()
        torch.manual_seed(seed)
        self.names = names
        self.model = nn.Sequential(
            Focus(channels, 8) if focus else Conv(channels, 8, 6, 2),
            Conv(8, 16, 3, 2, activation),
            C3(16, 16, 2, add=True),
            Conv(16, 24, 3, 2),
            SPP(24) if focus else SPPF(24),
            nn.Upsample(scale_factor=2, mode="nearest"),
            Concat(),
            C3(40, 16, 1, add=False),
            Detect(len(names), (16, 24)),
        )
        for index, module in enumerate(self.model):
            module.f = {6: [-1, 2], 8: [7, 4]}.get(index, -1)
        self.eval()

    def forward(self, x):
        outputs = []
        for module in self.model:
            x = module(x if module.f == -1 else [outputs[index] for index in module.f])
            outputs.append(x)
        return x
