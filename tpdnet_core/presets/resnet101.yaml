model: {backbone: resnet101}
