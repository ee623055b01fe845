model: {backbone: resnet34}
