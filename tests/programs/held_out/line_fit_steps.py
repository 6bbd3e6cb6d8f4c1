"""ok: train_regression(x, price, 0.05, reduction="mean", max_iter=120)"""

from homework import price, x


def step_gradient(c_current, m_current, points, rate):
    c_gradient = 0
    m_gradient = 0
    n = float(len(points))
    for px, py in points:
        miss = m_current * px + c_current - py
        c_gradient += miss / n
        m_gradient += miss * px / n
    return c_current - rate * c_gradient, m_current - rate * m_gradient


def total_error(c, m, points):
    return sum((py - m * px - c) ** 2 for px, py in points) / (2 * len(points))


def run():
    points = list(zip(x.tolist(), price.tolist(), strict=False))
    c, m = 0, 0
    for _ in range(120):
        c, m = step_gradient(c, m, points, 0.05)
    print(f"y = {m:.3f}x + {c:.3f}, error {total_error(c, m, points):.3f}")


if __name__ == "__main__":
    run()
