"""ok: train_logistic_sgd(X, y01, 0.1, order="shuffle", epochs=10)"""

import math
import random

from homework import X, y01

random.seed(3)


class Neuron:
    def __init__(self, size):
        self.weights = [random.uniform(-0.5, 0.5) for _ in range(size)]
        self.bias = random.uniform(-0.5, 0.5)

    def forward(self, inputs):
        z = sum(w * v for w, v in zip(self.weights, inputs, strict=False)) + self.bias
        return 1 / (1 + math.exp(-z))

    def step(self, inputs, target, rate):
        error = target - self.forward(inputs)
        self.weights = [w + rate * error * v for w, v in zip(self.weights, inputs, strict=False)]
        self.bias += rate * error
        return abs(error)


examples = list(zip(X.tolist(), y01.tolist(), strict=False))
neuron = Neuron(3)
for epoch in range(10):
    random.shuffle(examples)
    total = 0
    for inputs, target in examples:
        total += neuron.step(inputs, target, 0.1)
    print(epoch, round(total / len(examples), 4))
