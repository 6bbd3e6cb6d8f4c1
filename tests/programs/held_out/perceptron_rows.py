"""ok: train_perceptron(X, separable, 0.1, order="cyclic", ties="positive", epochs=8)"""

from homework import X, separable


def predict(row, weights):
    activation = weights[-1]
    for i in range(len(row) - 1):
        activation += weights[i] * row[i]
    return 1 if activation >= 0 else -1


def train_weights(train, l_rate, n_epoch):
    weights = [0.0] * len(train[0])
    for epoch in range(n_epoch):
        wrong = 0
        for row in train:
            if predict(row, weights) != row[-1]:
                wrong += 1
                for i in range(len(row) - 1):
                    weights[i] += l_rate * row[-1] * row[i]
                weights[-1] += l_rate * row[-1]
        print(f">epoch={epoch}, wrong={wrong}")
    return weights


dataset = [row + [label] for row, label in zip(X.tolist(), separable.tolist(), strict=False)]
print(train_weights(dataset, 0.1, 8))
