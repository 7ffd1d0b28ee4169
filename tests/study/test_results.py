import numpy as np
import pytest
from scipy import stats

from fastspeech_spe.study.results import differences, headline


def planted(gains, seeds=4):
    """Arms whose PSNR, SSIM and distortion all rise by their gain."""
    random = np.random.default_rng(0)

    def run(gain):
        values = gain + random.normal(0, 0.1, (30, 4))
        keys = ("psnr", "ssim", "mcd", "rwde")
        return {"utterances": [dict(zip(keys, row, strict=True)) for row in values]}

    return {name: {"runs": [run(gain) for _ in range(seeds)]} for name, gain in gains.items()}


def test_every_pair_gets_the_planted_verdict_and_its_role():
    rows = differences(planted({"pe": -1, "mlp": 0, "spe": 1, "none": 0}), "none", "spe")
    found = {(r["arm"], r["against"], r["metric"]): (r["role"], r["verdict"]) for r in rows}
    assert next(iter(found.items())) == (("spe", "none", "psnr"), ("headline", "better"))
    assert found["spe", "mlp", "ssim"] == found["spe", "pe", "psnr"] == ("corrected", "better")
    assert found["pe", "none", "psnr"] == ("corrected", "worse")
    assert found["mlp", "none", "psnr"] == ("corrected", "not distinguishable")
    assert found["mlp", "pe", "psnr"] == ("exploratory", "better")
    assert found["spe", "none", "mcd"] == ("exploratory", "worse")
    assert len(found) == 6 * 3  # RWDE gets no verdict
    strongest = min((row for row in rows if row["role"] == "corrected"), key=lambda row: row["p"])
    assert strongest["p_holm"] / strongest["p"] == pytest.approx(9)


def test_without_seeds_it_is_the_paired_t_test_on_the_clips_that_have_the_metric():
    errors = np.random.default_rng(0).normal(100, 9, (2, 12))
    errors[0, 3] = errors[1, 7] = np.nan  # no frame was voiced on both sides
    arms = {
        name: {"runs": [{"utterances": [{"f0_rmse_cents": value} for value in values]}]}
        for name, values in zip("ab", errors, strict=True)
    }
    (row,) = differences(arms, "a", "b", over_seeds=False)
    expected = stats.ttest_rel(errors[1], errors[0], nan_policy="omit")
    assert (row["low"], row["high"], row["p"]) == pytest.approx(
        (*expected.confidence_interval(), expected.pvalue)
    )


def test_a_corrected_verdict_follows_the_corrected_p():
    gains = {"none": 0} | {f"arm{n}": 0.005 * n for n in range(20)}
    rows = [row for row in differences(planted(gains), "none", "arm0") if "p_holm" in row]
    assert any(row["p"] < 0.05 <= row["p_holm"] for row in rows)
    assert all((row["verdict"] == "not distinguishable") == (row["p_holm"] >= 0.05) for row in rows)


@pytest.mark.parametrize(
    ("gain", "seeds", "sentence"),
    [
        (1, 3, "spe is better than none."),
        (-1, 3, "spe is worse than none."),
        (0, 3, "spe is not distinguishable from none."),
        (9, 1, "With one seed, we cannot tell whether spe is better than none."),
    ],
)
def test_the_headline(gain, seeds, sentence):
    rows = differences(planted({"none": 0, "spe": gain}, seeds), "none", "spe")
    results = {"differences": rows, "seeds": range(seeds), "texts": range(30), "split": "test"}
    assert headline(results)[0] == sentence
