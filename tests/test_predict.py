"""From a file as it is handed out to predictions on a new one, on the command line."""

import csv
import io
import json
import re
import warnings
from pathlib import Path

import numpy as np
import pytest

import edulin

NAMES = "PassengerId,Survived,Name,Sex,Age,Port"


@pytest.fixture(autouse=True)
def passengers(run):
    rows = [
        f'{k + 1},{k % 2},"{k}th, Mx",{"mf"[k % 2]},{20 + k % 7 if k % 9 else ""},{"CQS"[k % 3]}'
        for k in range(40)
    ]
    Path("train.csv").write_text("\n".join([NAMES, *rows]))
    Path("new.csv").write_text(
        "Port,Age,Sex,Name,PassengerId\nS,,f,A,907\nX,30,m,B,007\nC,22,f,C,=1+1\n"
    )


def rows_of(out):
    return list(csv.reader(io.StringIO(out.lstrip("\ufeff"))))


def test_two_commands(run):
    code, out, err = run("train logistic train.csv --target Survived --save model.json")
    assert (code, err) == (0, "")
    for said in ("Survived", "a row id", "nearly every row", "5 gaps filled", "3 columns of 0"):
        assert said in out
    code, out, err = run("predict model.json new.csv --probabilities")
    header, *rows = rows_of(out)
    assert header == ["PassengerId", "Survived", "P(0)", "P(1)"]
    assert [row[:2] for row in rows] == [["907", "1"], ["'007", "0"], ["'=1+1", "1"]]
    assert "1 value not seen in training" in err
    model = edulin.load_model("model.json")
    expected = model.predict_proba(edulin.load_table("new.csv", like=model))
    assert [list(map(float, row[2:])) for row in rows] == expected.tolist()


def test_a_new_file_that_lacks_a_feature_is_refused(run):
    run("train svm train.csv --target Survived --save model.json")
    Path("new.csv").write_text("Sex,Port\nm,C\nf,S\nm,S\nf,C\nm,C\n")
    code, out, err = run("predict model.json new.csv")
    assert code and not out and "no column 'Age'" in err
    assert "Leave out --probabilities" in run("predict model.json train.csv --probabilities")[2]


@pytest.mark.parametrize(
    "content",
    [
        "0,1,2\n" + "".join(f"{k % 5},{k % 3},{k % 2}\n" for k in range(12)),
        "".join(f"{k},{k % 5},{k % 3},{k % 2}\n" for k in range(12)),
        "".join(f"{k % 2},{k % 5}.5,{k * 37 + 300}\n" for k in range(60)),
        "a;y\n1.250;0\n990;1\n",
        "label,class,a\n0,1,2\n1,0,3\n",
        "l.5,2,1\n3,4,1\n5,6,0\n",
    ],
)
def test_advice_works(run, content):
    Path("odd.csv").write_text(content)
    code, _, err = run("train logistic odd.csv")
    advice = re.search(r"--header|--(drop|target|skip) \w+|--decimal \S+", err)
    assert code and advice
    assert run(f"train logistic odd.csv {advice[0]}")[0] == 0


def test_choosing_by_cross_validation(run):
    pair = edulin.load_table("train.csv", "Survived", columns=["PassengerId"])
    command = "train solve-logistic train.csv --target Survived --columns PassengerId --json"
    told = json.loads(run(f"{command} --lam 0.01 1 --folds 4 --seed 3")[1])["cross_validation"]
    direct = edulin.cross_validate(edulin.solve_logistic, *pair, lam=[0.01, 1], folds=4, seed=3)
    assert (told["errors"], told["best"]) == (direct.errors.tolist(), direct.best)


@pytest.mark.parametrize("option", ["--degree 2", "--kernel rbf"])
def test_curved_boundaries_are_saved_too(run, option):
    Path("xor.csv").write_text("a,b,y\n-1,-1,p\n-1,1,q\n1,-1,q\n1,1,p\n")
    assert run(f"train solve-svm xor.csv {option} --save xor.json")[0] == 0
    assert run("predict xor.json xor.csv")[1].split() == list("ypqqp")


def test_a_negative_number_is_no_flag(run):
    command = "train logistic train.csv --target Survived --b-init -1e-3 --lr 0.001 --json"
    assert json.loads(run(command)[1])["settings"]["b_init"] == -0.001


def test_splits_keep_a_rare_class_for_training(run):
    Path("rare.csv").write_text("".join(f"{k % 5}.5,{c}\n" for k, c in enumerate("aaaabbbc")))
    for seed in range(20):
        out = run(f"train solve-softmax rare.csv --lam 1 --split 0.25 --seed {seed} --json")[1]
        assert json.loads(out)["classes"] == ["a", "b", "c"]


def test_other_packages_deprecations_are_not_ours(run, monkeypatch):
    def mean(*given, real=np.mean, **options):
        warnings.warn("going away", DeprecationWarning, stacklevel=1)
        return real(*given, **options)

    monkeypatch.setattr(np, "mean", mean)
    assert run("train logistic train.csv --target Survived")[::2] == (0, "")


def test_news_are_classified_from_a_saved_model(run, csr):
    Path("news.tsv").write_bytes((Path(edulin.__file__).parent / "news_sample.tsv").read_bytes())
    Path("new.txt").write_text("芯片 性能 提升\n剧院 演出 传统 戏曲\n", encoding="utf-8")
    assert run("text news.tsv --save news.json")[0] == 0
    assert rows_of(run("predict news.json new.txt")[1])[1:] == [["科技"], ["文化"]]


@pytest.mark.slow
def test_many_short_reviews_are_healthy_and_silent(run, csr):
    rng = np.random.default_rng(0)
    with open("reviews.csv", "w") as file:
        print("review,sentiment", file=file)
        for k in range(10_000):
            words = rng.zipf(1.3, 8) % 3000 * 2 + (rng.random(8) < 0.3 + 0.4 * (k % 2))
            print(
                " ".join(f"w{word}" for word in words), ["bad", "good"][k % 2], sep=",", file=file
            )
    assert run("text reviews.csv")[::2] == (0, "")
