# The paper's ResNet-18 model. The defaults describe it.
model: {backbone: resnet18}
