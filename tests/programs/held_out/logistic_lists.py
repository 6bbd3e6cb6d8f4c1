"""bias-per-feature: train_logistic_sgd(X, y01, 0.05, order="cyclic", epochs=10)"""

from math import exp

from homework import X, y01


def probability(row, coef):
    z = coef[0] + sum(c * value for c, value in zip(coef[1:], row[:-1], strict=False))
    return 1.0 / (1.0 + exp(-z))


def coefficients_sgd(rows, rate, epochs):
    coef = [0.0 for _ in rows[0]]
    for _ in range(epochs):
        for row in rows:
            error = row[-1] - probability(row, coef)
            for j in range(len(row) - 1):
                coef[j + 1] += rate * error * row[j]
                coef[0] += rate * error
    return coef


table = [[*map(float, features), int(label)] for features, label in zip(X, y01, strict=False)]
fitted = coefficients_sgd(table, 0.05, 10)
correct = sum(round(probability(row, fitted)) == row[-1] for row in table)
print(f"{correct} of {len(table)} correct")
