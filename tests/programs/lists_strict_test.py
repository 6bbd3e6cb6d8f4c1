"""strict-test: train_perceptron(X, separable, 1, order="cyclic", epochs=6)"""

from homework import X, separable


def activation(row, weights):
    total = weights[0]
    for j in range(len(row) - 1):
        total += weights[j + 1] * row[j]
    return total


def train(data):
    weights = [0.0 for _ in data[0]]
    for _ in range(6):
        for row in data:
            if row[-1] * activation(row, weights) < 0:
                weights[0] += row[-1]
                for j in range(len(row) - 1):
                    weights[j + 1] += row[-1] * row[j]
    return weights


train([[*row, label] for row, label in zip(X.tolist(), separable.tolist(), strict=True)])
